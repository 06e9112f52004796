// The work that goes to the archive at once, and the people who put it back and delete it.
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, Resource, Run } from '../../lib';
import { hasCode } from '../../lib/model/errors';
import { moveDue } from '../../lib/store/archive/move';
import { rewriteStored } from '../../lib/store/encryption/rewrite';
import { filesOf, reasonOf } from './cases';
import { CASES, machineTime, signOf, type Value } from './journal';
import { create, forever, leaseMs, note, noteAll, noteError, part, random, takeOf } from './part';

/** Keeps a history short enough to be whole. */
const LAST_VERSION = 12;

/** Leaves its name whenever it moves or rewrites, so that a fault can strike it just then. */
export function showBackgroundWork({ store: { transport } }: Client) {
	const call = transport.call.bind(transport);
	transport.call = (script, request, options) => {
		const rewrites =
			script.path.startsWith('encryption/') || (request as { rewrites?: true }).rewrites;
		if (rewrites || script.path === 'archive/begin-turn')
			writeFileSync(signOf(part.folder, rewrites ? 'rewriter' : 'mover'), part.name);
		return call(script, request, options);
	};
}

/** As hosts do on a full Redis: beside the job, and beside each other. */
export function workBesideJobs({ store }: Client) {
	void forever(() => moveDue(store, () => true).then(() => sleep(300)));
	if (store.codec.keyId)
		void forever(() => rewriteStored(store, () => true).then(() => sleep(300)));
}

async function tidyUp(client: Client) {
	const queue = client.asPerson(`Cy of ${part.name}`).queue(CASES);
	const tidy = async ({ id, status, version, value, archived }: Resource) => {
		const action = (value as Value).doomed ? 'delete' : 'putBack';
		if (action === 'putBack' && (status !== 'failed' || version > LAST_VERSION)) return;
		const [from, seen] = [machineTime(), { expectedVersion: version }];
		await sleep(random.between(0, 200));
		note({ type: 'tidying', action, id });
		try {
			if (await (action === 'delete' ? queue.delete(id, seen) : queue.requeue(id, seen)))
				note({ type: 'tidied', action, id, archived, from, to: machineTime() });
		} catch (error) {
			// The other producer's person was quicker.
			if (!hasCode(error, 'conflict')) noteError(error);
		}
	};
	const conditions = [{ field: 'status' as const, value: random.pick(['failed', 'completed']) }];
	const { resources } = await queue.peek({ where: { conditions }, reverse: true, limit: 60 });
	await Promise.all(resources.filter(() => random() < 0.3).map(tidy));
	await sleep(200);
}

/** A producer's part. */
export async function feedCases(client: Client) {
	let count = 0;
	const next = () => {
		const key = `${part.name}:${CASES}:${count++}`;
		const value = { key, poison: random() < 0.2, doomed: random() < 0.15 };
		return { value, reference: key, files: filesOf(key) };
	};
	await Promise.all([
		forever(() => create(client, CASES, [next(), next(), next(), next()]).then(() => sleep(300))),
		forever(() => tidyUp(client)),
	]);
}

function close(run: Run, resource: Resource) {
	const { key, poison } = resource.value as Value;
	return poison && random() < 0.7
		? run.fail(resource, { reason: reasonOf(key), waitMs: 0 })
		: run.complete(resource, { result: takeOf(resource), waitMs: 0 });
}

/** A run asks for a second case while it has one, and fails only if it is refused for its key. */
export function workOnCases(client: Client) {
	const work = async () => {
		const run = await client.startRun({ leaseMs });
		const taken: Resource[] = [];
		let outcome: 'abandoned' | 'failed' = 'abandoned';
		try {
			for (const [waitMs, workMs] of [
				[1000, 300],
				[0, 20],
			]) {
				const next = await run.getNext(CASES, { waitMs });
				noteAll('took', next);
				if (taken.push(...next) === 0) return;
				await sleep(workMs);
			}
			noteAll('releasing', taken);
			await Promise.all(taken.map((each) => close(run, each)));
		} catch (error) {
			if (hasCode(error, 'encryptionKey') && taken.length > 0) {
				note({ type: 'refused', run: run.id });
				outcome = 'failed';
			}
			throw error;
		} finally {
			noteAll('releasing', taken);
			await run.end({ outcome });
		}
	};
	for (let loop = 0; loop < 4; loop++) void forever(work);
}
