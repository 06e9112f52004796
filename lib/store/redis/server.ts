import { QueueError } from '../../model/errors';
import type { Connection } from './connection';
import { Script } from './scripts';

const RIGHTS = new Script('redis/rights', { raw: true });
const OLDEST_REDIS_MAJOR = 7;

export type ServerFacts = Partial<Record<string, string>>;

/** The fields of INFO. Hosted services often forbid CONFIG, but not this. */
export async function readServerFacts(
	connection: Connection,
	catalogKey: string,
): Promise<ServerFacts> {
	// Through a script, so that a cluster answers from the shard that holds the namespace.
	const text = await connection.send((redis) =>
		redis.eval("return redis.call('INFO')", 1, catalogKey),
	);
	return Object.fromEntries(
		String(text)
			.split('\r\n')
			.map((line) => line.split(':', 2)),
	);
}

export function assertRecentEnough({ redis_version: version }: ServerFacts): void {
	if (Number.parseInt(version ?? '', 10) < OLDEST_REDIS_MAJOR) {
		throw new QueueError(
			'redisTooOld',
			`Redis ${version} is too old`,
			`Upgrade to Redis ${OLDEST_REDIS_MAJOR}.0 or newer.`,
		);
	}
}

export function assertKeepsKeys({ maxmemory, maxmemory_policy: policy }: ServerFacts): void {
	// A hosted service may keep its cap to itself.
	if (maxmemory !== '0' && policy?.startsWith('allkeys-')) {
		throw new QueueError(
			'redisEvicts',
			`Redis is set to throw keys away when it is full (maxmemory-policy ${policy}), so resources could be lost`,
			'Set "maxmemory-policy noeviction" in Redis, or use a Redis that is not a cache.',
		);
	}
}

/** Refuses a user whom Redis would stop halfway through a script. Else says how the data stands. */
export async function checkRights(
	connection: Connection,
	catalogKey: string,
): Promise<{ frozen: boolean; format: number | null }> {
	const { source } = RIGHTS.code;
	const reply = await connection.send((redis) => redis.eval(source, 1, catalogKey));
	const [denied, [frozen, format]] = reply as [string[], Array<string | null>];
	if (denied.length === 0) return { frozen: frozen !== null, format: format ? +format : null };
	throw new QueueError(
		'redisDenied',
		`Redis at ${connection.where} does not let this user run ${denied.join(', ')} on the queue's keys and channels`,
		'Give this Redis user the rights that docs/redis.md lists.',
	);
}
