import { connect } from '../../lib';
import { verifyNamespace } from '../../lib/store/maintenance/verify';
import { DURABLE } from '../reliability/servers';
import { startN8n } from '../support/n8n';
import { startRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import { chain, queueAction, queueByName, queueTrigger, waitSeconds } from '../support/workflow';
import { expectCaught } from './broken';
import { BREAKAGES, type Breakage } from './build';
import { checkChildren, checkExistence } from './checker';
import { readAll } from './evidence';
import { drain, runHarness, times } from './harness';
import { STAGES } from './journal';

const seed = process.env.FAULT_SEED ?? 'long';
jest.setTimeout(900_000);

it('keeps everything through Sentinel failovers', async () => {
	const faults = times({ failover: 4, killProcess: 8, freeze: 4, wrongClock: 2, scriptFlush: 2 });
	const plan = { seed, faults, gapMs: 700, resources: 10_000, perSecond: 400 };
	const { violations, ...figures } = await runHarness({ ...plan, servers: 'sentinel' });
	process.stdout.write(`Sentinel, seed "${seed}": ${JSON.stringify(figures)}\n`);
	expect(violations.slice(0, 50)).toEqual([]);
});

it.each([
	['gives no ID twice when Redis loses writes', 'single', { lostWrites: 10 }],
	['keeps all that was confirmed when a master is cut off', 'oneAddress', { cutOffMaster: 4 }],
] as const)('%s', async (_, servers, fault) => {
	const faults = times({ ...fault, killProcess: 8, lostReply: 4, slowLink: 4 });
	const plan = { seed, servers, faults, gapMs: 700, resources: 10_000, perSecond: 400 };
	const { violations, ...figures } = await runHarness(plan);
	process.stdout.write(`${Object.keys(fault)}, seed "${seed}": ${JSON.stringify(figures)}\n`);
	expect(violations.slice(0, 50)).toEqual([]);
	expect(figures.lost > 0).toBe(servers === 'single');
});

it('finds each resource once when Redis loses writes beside an archive, also during a change of key', async () => {
	const faults = times({ lostWrites: 4, killProcess: 4, killMover: 2, killPostgres: 1 });
	const duringChange = ['freezeRewriter', 'lostWrites'] as const;
	const storage = { archiveAfterMs: 5000, duringChange, besideJobs: true };
	const plan = { seed, faults, storage, gapMs: 500, resources: 3000, perSecond: 400 };
	const { violations, ...figures } = await runHarness({ ...plan, servers: 'single' });
	process.stdout.write(`Lost writes and an archive, seed "${seed}": ${JSON.stringify(figures)}\n`);
	expect(violations.slice(0, 50)).toEqual([]);
	expect(figures.lost).toBeGreaterThan(0);
});

it.each(Object.keys(BREAKAGES) as Breakage[])('catches a build in which %s', (breakage) =>
	expectCaught(breakage, seed),
);

it('keeps a pipeline of workflows whole while an n8n worker, the main and Redis are killed', async () => {
	const [redis, n8n] = await Promise.all([
		startRedis({ args: DURABLE }),
		startN8n({ mode: 'queue' }),
	]);
	const client = await connect({ url: redis.url });
	const credential = await n8n.createRedisCredential(redis);
	for (const name of STAGES) await client.createQueue(name, { maxAttempts: 10, retryDelayMs: 0 });
	for (const [at, name] of STAGES.entries()) {
		const next = STAGES[at + 1];
		const options = next
			? {
					handOff: {
						queues: [{ queue: queueByName(next), valueFrom: 'field', valueField: 'value' }],
					},
				}
			: {};
		const trigger = queueTrigger(name, { maxParallel: 3, options: { leaseSeconds: 10 } });
		const nodes = [trigger, waitSeconds(1), queueAction('complete', { options })];
		await n8n.publish(chain(nodes), [credential]);
	}

	const acknowledged: Array<[string, string]> = [];
	const victims = [n8n.workers[0], n8n.main, redis];
	for (const [round, victim] of victims.entries()) {
		const keys = Array.from({ length: 20 }, (_, n) => `${round}:${n}`);
		const created = await client.queue(STAGES[0]).create(keys.map((key) => ({ value: { key } })));
		acknowledged.push(...created.map(({ id }, at): [string, string] => [keys[at], id]));
		const working = async () => (await client.listRuns()).filter((run) => run.actor.executionId);
		await waitFor(async () => (await working()).length >= 5, { timeoutMs: 120_000 });
		await victim.kill();
		await victim.restart();
	}
	await drain(client, 120_000);

	const resources = await readAll(client, STAGES);
	const violations = (await verifyNamespace(client.store)).problems;
	checkExistence(resources, acknowledged, (violation) => violations.push(violation));
	checkChildren(resources, (violation) => violations.push(violation));
	const figures = {
		resources: resources.length,
		retried: resources.filter(({ attempt }) => attempt > 1).length,
	};
	process.stdout.write(`n8n in queue mode: ${JSON.stringify(figures)}\n`);
	await client.close();
	await Promise.all([n8n.stop(), redis.stop()]);
	expect(violations).toEqual([]);
	expect(resources.map(({ status }) => status)).toEqual(Array(180).fill('completed'));
});
