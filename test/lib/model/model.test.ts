import fc from 'fast-check';
import { connect, QueueError } from '../../../lib';
import { moveDue } from '../../../lib/store/archive/move';
import { verifyNamespace } from '../../../lib/store/maintenance/verify';
import { KEY, problemsOfArchive } from '../../storage/setup';
import { startPostgres } from '../../support/postgres';
import { startRedis } from '../../support/redis';
import { setClock } from '../../support/simulated-clock';
import { Refusal } from './facts';
import { expectGuards, LOGINS } from './guards';
import { Model } from './model';
import { plan } from './plan';
import { MIXES, scripts } from './steps';
import { modelView, realView } from './views';

const DAY_MS = 86_400_000;

let server, postgres;
let rounds = 0;
beforeAll(async () => {
	[server, postgres] = await Promise.all([startRedis(), startPostgres()]);
});
afterAll(() => Promise.all([server.stop(), postgres.stop()]));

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

/** Adds to `seen` the refusals, outcomes and reasons to wait that came up. */
async function play(client, groups, steps, seen) {
	const model = new Model();
	const checksGuards = steps.some(({ operation }) =>
		/acquire|queueUp|Login|borrow/.test(operation),
	);
	await setClock(client, model.now);
	for (const name of Object.keys(model.queues))
		await client.createQueue(name, { maxAttempts: 2, retryDelayMs: 0, archiveAfterMs: 0 });
	await client.createQueue(LOGINS, { reusable: true });
	await client.queue('A').update({ groups });
	model.setGroups('A', groups);
	const startRun = () => client.startRun({ leaseMs: DAY_MS });
	const runs = await Promise.all([0, 1, 2].map(startRun));
	for (const step of steps) {
		const [real, modelled] = plan(step, { client, model, run: runs[step.run] }, marked);
		const result = unmarked(await resultOf(real));
		expect(result).toEqual(await resultOf(() => modelled(result)));
		model.settle();
		if (step.operation === 'end') runs[step.run] = await startRun();
		if (client.store.archive.isSet && step.number > 1) await moveDue(client.store, () => true);
		if (checksGuards) await expectGuards(client, model.guards);
		if (model.guards.on('erp', false).length > 1) seen.add('a line');
		seen.add(result?.refused);
		if (Array.isArray(result)) for (const key of result.flatMap(Object.keys)) seen.add(key);
		for (const name of Object.keys(model.queues)) {
			const view = unmarked(await realView(client, name));
			expect(view).toEqual(modelView(model, name));
			for (const { waitsFor } of view.groups) seen.add(waitsFor);
			for (const r of view.resources) if (r.supersededBy) seen.add(`superseded ${r.status}`);
		}
	}
	expect((await verifyNamespace(client.store)).problems).toEqual([]);
	if (client.store.archive.isSet) expect(await problemsOfArchive(client)).toEqual([]);
}

test.each([
	['any operations', ['locked', 'revoked', 'contradiction', 'referenceReused', 'resourceFinished']],
	["groups' limits and pauses", ['parallel', 'rate', 'pause', 'delay', 'lock']],
	['groups that take turns', ['replaced', 'followUp']],
	['whole groups', ['superseded new', 'superseded completed', 'superseded failed', 'superseded']],
	['slots and a reusable queue', ['timeout', 'a line']],
])(
	'several runs get the same results from Redis as from the model: %s',
	async (mix, expected) => {
		const seen = new Set();
		const property = fc.asyncProperty(scripts(MIXES[mix]), async ([groups, steps]) => {
			// Neither an archive nor a key may change any result.
			const storage = ++rounds % 2 === 0 && { archive: { url: postgres.url }, encryptionKey: KEY };
			const options = { url: server.url, namespace: `round-${rounds}`, ...storage };
			const client = await connect(options, false);
			await play(client, groups, steps, seen).finally(async () => {
				await client.store.connection.redis.flushall();
				await client.close();
			});
		});
		await fc.assert(property, {
			seed: Number(process.env.SEED ?? 20_270_104),
			// Shrinking a failure takes minutes, so it is left for whoever asks.
			endOnFailure: !process.env.SHRINK,
			numRuns: Number(process.env.RUNS ?? 15),
		});
		expect([...seen]).toEqual(expect.arrayContaining(expected));
	},
	3_600_000,
);
