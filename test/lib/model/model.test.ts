import fc from 'fast-check';
import { connect, QueueError } from '../../../lib';
import { verifyNamespace } from '../../../lib/store/maintenance/verify';
import { startRedis } from '../../support/redis';
import { inAYear } from '../setup';
import { Model, Refusal } from './model';

const tags = fc.subarray(['x', 'y', 'z']);
const priority = fc.constantFrom(0, 0, 1, 1_000_000);
const item = fc.record({
	value: fc.nat(5),
	reference: fc.constantFrom(null, null, 'r1', 'r2', 'r3'),
	ifExists: fc.constantFrom(undefined, 'skip', 'addAgain', 'replace', 'replace'),
	priority,
	tags,
	group: fc.constantFrom(null, null, 'g', 'h'),
	when: fc.constantFrom('now', 'now', 'now', 'now', 'now', 'now', 'later', 'expired'),
});
const lock = fc.constantFrom(false, true, true, 'dated');
const someTags = fc.oneof(
	{ arbitrary: fc.constant([]), weight: 3 },
	{ arbitrary: tags, weight: 1 },
);
const operations = {
	create: 3,
	take: 4,
	getById: 2,
	getByValue: 2,
	modify: 2,
	unlock: 2,
	completed: 2,
	failed: 1,
	retry: 2,
	postpone: 1,
	reopen: 2,
	delete: 1,
	requeue: 1,
	end: 2,
	maxAttempts: 1,
	pause: 1,
};
const step = fc.record({
	operation: fc.constantFrom(
		...Object.entries(operations).flatMap(([name, weight]) => Array(weight).fill(name)),
	),
	run: fc.nat(2),
	queue: fc.constantFrom('A', 'A', 'B'),
	pick: fc.nat(1000),
	number: fc.integer({ min: 1, max: 4 }),
	items: fc.array(item, { minLength: 1, maxLength: 3 }),
	locks: fc.record({ read: lock, write: lock }),
	filter: fc.record({ all: someTags, any: someTags, none: someTags }),
	changes: fc.record({ value: fc.nat(5), priority, tags }, { requiredKeys: [] }),
	which: fc.constantFrom('read', 'write', 'both'),
	outcome: fc.constantFrom('succeeded', 'failed', 'rejected'),
});

const now = { waitMs: 0 };
const realItems = (items) =>
	items.map(({ when, ...rest }) => ({
		...rest,
		ifExists: rest.reference ? rest.ifExists : undefined,
		notBefore: when === 'later' ? inAYear() : null,
		expiresAt: when === 'expired' ? 1 : null,
	}));
const realLocks = (locks) =>
	Object.fromEntries(
		Object.entries(locks).map(([kind, how]) => [kind, how === 'dated' ? inAYear() : how]),
	);
const nothing = () => undefined;

/** Returns the same operation twice: on Redis, and on the model. */
function plan(
	{ operation, queue, number, items, locks, filter, changes, which, outcome },
	client,
	model,
	run,
	r,
) {
	const handOff = [{ queue: 'B', resources: realItems(items) }];
	const closed = ({ handedOff }) => handedOff;
	const close = () => model.close(run.id, r, operation, items);
	const idOf = (found) => found?.id ?? null;
	const atLeast = { conditions: [{ field: 'value', operator: 'gte', value: number }] };
	const onQueues = {
		create: [() => client.queue(queue).create(realItems(items)), () => model.create(queue, items)],
		take: [
			async () => (await run.getNext(queue, { count: number, tags: filter })).map(idOf),
			() => model.take(run.id, queue, number, filter),
		],
		getByValue: [
			() => run.getByCondition(queue, { where: atLeast, locks: realLocks(locks) }).then(idOf),
			() => model.getByValue(run.id, queue, number, locks),
		],
		end: [() => run.end({ outcome }).then(nothing), () => model.end(run.id, outcome)],
		maxAttempts: [
			() => client.queue(queue).update({ maxAttempts: number }).then(nothing),
			() => model.setMaxAttempts(queue, number),
		],
		pause: [
			() =>
				client
					.queue(queue)
					.update({ paused: number === 1 })
					.then(nothing),
			() => void (model.queues[queue].paused = number === 1),
		],
	};
	const onResources = r && {
		getById: [
			() => run.getById(r.queue, r.id, { locks: realLocks(locks), ...now }).then(idOf),
			() => model.getById(run.id, r, locks),
		],
		modify: [
			() => run.modify(r, { ...changes, ...now }).then(nothing),
			() => model.modify(run.id, r, changes),
		],
		unlock: [
			() => run.unlock(r, { lock: which }).then(nothing),
			() => model.unlock(run.id, r, which),
		],
		completed: [() => run.complete(r, { handOff, ...now }).then(closed), close],
		failed: [() => run.fail(r, { handOff, ...now }).then(closed), close],
		retry: [() => run.fail(r, { retry: true, handOff, ...now }).then(closed), close],
		postpone: [() => run.postpone(r, { until: inAYear(), ...now }).then(() => []), close],
		reopen: [() => client.queue(r.queue).retry(r.id).then(nothing), () => model.retry(r)],
		delete: [
			() => run.queue(r.queue).delete(r.id, now).then(nothing),
			() => model.delete(run.id, r),
		],
		requeue: [
			() => client.asPerson('Operator').queue(r.queue).requeue(r.id).then(nothing),
			() => model.requeue(r),
		],
	};
	return onQueues[operation] ?? onResources?.[operation] ?? onQueues.create;
}

/** The model's IDs lack the random mark. This leads from each to the real one. */
const marked = new Map<string, string>();

function unmarked(found) {
	const strip = (id, short) => (marked.set(short, id), short);
	return found && JSON.parse(JSON.stringify(found).replace(/(Q\d+-\d+)-[\dA-F]{8}/g, strip));
}

async function resultOf(act) {
	try {
		return await act();
	} catch (error) {
		if (error instanceof Refusal) return { refused: error.message };
		if (error instanceof QueueError) return { refused: error.code };
		throw error;
	}
}

async function realView(client, name) {
	const queue = client.asPerson('Observer').queue(name);
	const [{ resources }, counts] = await Promise.all([
		queue.peek({ includeFinished: true }),
		queue.counts(),
	]);
	return {
		resources: resources.map(
			({
				id,
				value,
				reference,
				priority,
				tags,
				group,
				parentId,
				status,
				attempt,
				attemptsLeft,
				takenBy,
				locks,
			}) => ({
				id,
				value,
				reference,
				priority,
				tags,
				group,
				parentId,
				status,
				attempt,
				attemptsLeft,
				takenBy,
				locks: [locks.read, locks.write].map(
					(one) => one && `${one.runId} ${one.releaseAt !== null}`,
				),
			}),
		),
		counts,
	};
}

test('random operations by several runs give the same results on Redis as on the model', async () => {
	const server = await startRedis();
	const seen = new Set();
	let round = 0;
	const property = fc.asyncProperty(
		fc.array(step, { minLength: 20, maxLength: 70, size: 'max' }),
		async (steps) => {
			const client = await connect({ url: server.url, namespace: `round-${++round}` });
			try {
				for (const name of ['A', 'B'])
					await client.createQueue(name, { maxAttempts: 2, retryDelayMs: 0 });
				const model = new Model();
				const runs = await Promise.all([0, 1, 2].map(() => client.startRun()));
				for (const one of steps) {
					const run = runs[one.run];
					// Half of the time, a resource that this run has dealings with.
					const own = model.resources.filter((r) => r.taker === run.id || r.touched.has(run.id));
					const pool = one.pick % 2 === 0 && own.length > 0 ? own : model.resources;
					const r = pool[Math.floor(one.pick / 2) % pool.length];
					const [real] = plan(one, client, model, run, r && { ...r, id: marked.get(r.id) });
					const [, modelled] = plan(one, client, model, run, r);
					const result = unmarked(await resultOf(real));
					expect(result).toEqual(await resultOf(modelled));
					seen.add(result?.refused);
					if (Array.isArray(result)) for (const key of result.flatMap(Object.keys)) seen.add(key);
					model.settle();
					if (one.operation === 'end') runs[one.run] = await client.startRun();
					for (const name of ['A', 'B'])
						expect(unmarked(await realView(client, name))).toEqual(model.view(name));
				}
				expect((await verifyNamespace(client.store)).problems).toEqual([]);
			} finally {
				await client.close();
			}
		},
	);
	await fc
		.assert(property, {
			seed: Number(process.env.SEED ?? 20_270_104),
			numRuns: Number(process.env.RUNS ?? 60),
		})
		.finally(() => server.stop());
	expect([...seen]).toEqual(
		expect.arrayContaining([
			'locked',
			'revoked',
			'contradiction',
			'referenceReused',
			'resourceFinished',
			'replaced',
			'followUp',
		]),
	);
}, 600_000);
