import { createHash, randomUUID } from 'node:crypto';
import { connect, type Client } from '../../lib';
import { Script, type Code } from '../../lib/store/redis/scripts';

const REAL_CLOCK = "redis.call('TIME')";
const SET_CLOCK = `(redis.call('EXISTS', keys[1] .. ':clock') == 1 and redis.call('HMGET', keys[1] .. ':clock', 's', 'us') or ${REAL_CLOCK})`;

/** Redis's clock cannot be set, so this process's scripts read theirs from a key where there is one. */
function allowSetClocks() {
	const real = Object.getOwnPropertyDescriptor(Script.prototype, 'code')!;
	const rewritten = new Map<Code, Code>();
	Object.defineProperty(Script.prototype, 'code', {
		get(this: Script) {
			const code = real.get!.call(this) as Code;
			if (!rewritten.has(code)) {
				const [body, source] = [code.body, code.source].map((text) =>
					text.replace(`local clock, prefix = ${REAL_CLOCK}`, `local clock, prefix = ${SET_CLOCK}`),
				);
				const sha = createHash('sha1').update(source).digest('hex');
				rewritten.set(code, { ...code, body, source, sha });
			}
			return rewritten.get(code);
		},
	});
}
allowSetClocks();

export function setClock({ store }: Client, time: string | number) {
	const ms = new Date(time).getTime();
	const clock = { s: Math.floor(ms / 1000), us: (ms % 1000) * 1000 };
	return store.connection.redis.hset(`${store.keys.catalog}:clock`, clock);
}

/** A namespace with the queue "Work", in which the test says what time it is. */
export async function simulatedQueue(url: string, start: string) {
	const client = await connect({ url, namespace: randomUUID() });
	const { connection, keys } = client.store;
	const setTime = (time: string | number) => setClock(client, time);
	await setTime(start);
	const { id } = await client.createQueue('Work');
	const queue = client.queue('Work');
	const add = (count: number) => queue.create(Array.from({ length: count }, () => ({ value: 0 })));

	/** Closes one waiting resource for each outcome: a reason to fail it with, or null to complete it. */
	async function close(outcomes: Array<string | null>) {
		const run = await client.startRun();
		for (let done = 0; done < outcomes.length;) {
			const taken = await run.getNext('Work', { count: Math.min(500, outcomes.length - done) });
			await Promise.all(
				taken.map((resource) => {
					const reason = outcomes[done++];
					return reason === null ? run.complete(resource) : run.fail(resource, { reason });
				}),
			);
		}
		await run.end();
	}
	const work = (outcomes: Array<string | null>) => add(outcomes.length).then(() => close(outcomes));
	const keyOf = (name: string) => `${keys.prefix}${id}:${name}`;
	return { client, queue, setTime, add, close, work, keyOf, redis: connection.redis };
}

export const completions = (count: number) => Array<null>(count).fill(null);
