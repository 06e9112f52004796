import type { IDataObject } from 'n8n-workflow';
import { sleep, waitFor } from '../../test/support/wait';
import { queueTrigger } from '../../test/support/workflow';
import { alternate, median, milliseconds, perSecond, repeat } from '../measure';
import { figure, ratioRow, row, table, verdict } from '../report';
import { invoice, resources } from '../workloads';
import { probe, withRig, type Rig } from './rig';

const PARALLEL = 10;
const json = invoice(0, 200) as IDataObject;

export async function watched(rig: Rig, name: string, settings: object): Promise<string> {
	await rig.client.createQueue(name);
	return rig.publish([queueTrigger(name, { maxParallel: PARALLEL, ...settings }), probe()]);
}

/** Until n8n has saved what it was running, so that one trial does not pay for another. */
async function settle(rig: Rig): Promise<void> {
	await waitFor(async () => (await rig.client.listRuns()).length === 0);
	await sleep(500);
}

export async function drain(rig: Rig, name: string, count: number): Promise<number> {
	const queue = rig.client.queue(name);
	await queue.pause();
	await queue.create(resources(count, { bytes: 200, bare: true }));
	const rate = await perSecond(count, () => Promise.all([rig.items(count), queue.resume()]));
	await settle(rig);
	return rate;
}

async function ceilingRate(rig: Rig, count: number): Promise<number> {
	const rate = await perSecond(count, () =>
		Promise.all([rig.items(count), rig.command({ emit: count, parallel: PARALLEL, json })]),
	);
	await settle(rig);
	return rate;
}

async function startTime(rig: Rig, start: () => unknown): Promise<number> {
	const times: number[] = [];
	await repeat(11, async () => {
		times.push(await milliseconds(() => Promise.all([rig.items(1), start()])));
		await sleep(120);
	});
	return median(times);
}

async function commandsPerSecond({ redis }: Rig, seconds: number): Promise<number> {
	const monitor = await redis.monitor();
	let sent = 0;
	monitor.on('monitor', (_time, _args, source: string) => (sent += source === 'lua' ? 0 : 1));
	await sleep(seconds * 1000);
	monitor.disconnect();
	return sent / seconds;
}

export async function benchTrigger(rig: Rig): Promise<void> {
	await watched(rig, 'Single', {});
	await sleep(2000);
	const idle = await commandsPerSecond(rig, 30);
	await watched(rig, 'Batches', { mode: 'batch', batchSize: 100 });

	const [single, batches, ceiling] = await alternate(
		() => drain(rig, 'Single', 200),
		() => drain(rig, 'Batches', 12_000),
		() => ceilingRate(rig, 200),
	);
	table(`The trigger beside one that only emits: items per second, ${PARALLEL} parallel`, [
		'Work',
		'Ours',
		'Ceiling',
		'Ratio',
		'Target',
	]);
	ratioRow('One run per resource', single, ceiling, { atLeast: 0.9 });
	ratioRow('Batches of 100', batches, ceiling, { atLeast: 70 });

	const [ours, bare] = await alternate(
		() => startTime(rig, () => rig.client.queue('Single').create([{ value: json }])),
		() => startTime(rig, () => rig.command({ emit: 1, parallel: 1, json })),
	);
	table('An idle trigger', ['Measure', 'Figure', 'Target']);
	row(
		'Milliseconds from create to the first node',
		`${figure(ours)}, against ${figure(bare)}`,
		verdict('Start time', ours - bare, { atMost: 10 }, ' ms more'),
	);
	row('Commands sent per second', figure(idle), verdict('Idle commands', idle, { atMost: 1 }, ''));
}

/** Connections and heap while 50 triggers start 10,000 executions. */
export function benchSoak(): Promise<void> {
	return withRig(async (rig) => {
		const names = Array.from({ length: 50 }, (_, index) => `Queue ${index}`);
		for (const name of names) await watched(rig, name, { maxParallel: 1 });
		table('50 active triggers in one n8n process', [
			'Executions',
			'Connections to Redis',
			'Heap, MiB',
		]);
		for (let executions = 2000; executions <= 10_000; executions += 2000) {
			const arrived = rig.items(2000);
			await Promise.all(
				names.map((name) =>
					rig.client.queue(name).create(resources(40, { bytes: 200, bare: true })),
				),
			);
			await arrived;
			await settle(rig);
			// Less the benchmark's own two.
			const connections =
				String(await rig.redis.client('LIST'))
					.trim()
					.split('\n').length - 2;
			row(figure(executions), String(connections), figure((await rig.heapBytes()) / 2 ** 20));
		}
	});
}
