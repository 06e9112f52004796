import { Queue as BullQueue, Worker } from 'bullmq';
import { takeIn } from '../../lib/jobs/intake';
import { ask } from '../reliability/servers';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import { World } from './support';

let redis: TestRedis;
let world: World;
let intake: BullQueue;
const bull = () => ({
	connection: { host: redis.host, port: redis.port },
	prefix: `rq:{${world.address.namespace}}:bull`,
});

beforeAll(async () => void (redis = await startRedis()));
afterAll(() => redis.stop());
beforeEach(async () => {
	world = await World.open({ url: redis.url });
	intake = new BullQueue('intake', bull());
});
afterEach(() => Promise.all([intake.close(), world.close()]));

/** Any active trigger will do. This one leaves the resources where they are. */
const anyTrigger = async (name = 'Idle') =>
	world.trigger(name, { queues: ['Work'], flagsSet: ['Never'] }, { host: await world.host() });

test('each job becomes one resource, in order, over two hosts', async () => {
	const queue = await world.queue('Work');
	await Promise.all([anyTrigger('A'), anyTrigger('B')]);
	const numbers = Array.from({ length: 200 }, (_, value) => value);
	const jobs = await intake.addBulk(numbers.map((value) => ({ name: 'Work', data: { value } })));
	await waitFor(async () => (await intake.getCompletedCount()) === 200);
	const { resources } = await queue.peek();
	expect(resources.map(({ value }) => value)).toEqual(numbers);
	expect((await intake.getJob(jobs[0].id!))?.returnvalue).toEqual({
		id: resources[0].id,
		created: true,
	});
});

test('a job whose host died after creating the resource does not create it again', async () => {
	const queue = await world.queue('Work');
	const job = await intake.add('job', { queue: 'Work', value: 1, tags: ['eu'], priority: 3 });
	const dying = new Worker('intake', null, { ...bull(), lockDuration: 50 });
	const delivered = (await dying.getNextJob('token'))!;
	const first = await takeIn(world.client.store, delivered);
	await dying.close();
	// Stands in for the survivors' own check for stalled jobs, which takes half a minute.
	const checker = new Worker('intake', null, { ...bull(), stalledInterval: 50 });
	await checker.startStalledCheckTimer();
	await waitFor(() => job.isWaiting());
	await checker.close();

	await anyTrigger();
	await waitFor(() => job.isCompleted());
	expect((await intake.getJob(job.id!))?.returnvalue).toEqual(first);
	expect((await queue.peek()).resources).toMatchObject([{ value: 1, tags: ['eu'], priority: 3 }]);
});

test('a malformed job fails with the reason, and those behind it go on', async () => {
	const queue = await world.queue('Work', 0, { schema: { type: 'number' } });
	const reasons: Array<[unknown, RegExp]> = [
		['text', /no "value" field/],
		[{ queue: 'Work', invoice: 1 }, /no "value" field/],
		[{ queue: 'Wrok', value: 1 }, /"Wrok" does not exist. Did you mean "Work"/],
		[{ queue: 7, value: 1 }, /No queue is named/],
		[{ queue: 'Work', value: 1, prio: 1 }, /Unknown field "prio"/],
		[{ queue: 'Work', value: 'one' }, /number/],
		[{ queue: 'Work', value: 1, files: [{ data: '%%' }] }, /not base64/],
	];
	const jobs = await intake.addBulk(reasons.map(([data]) => ({ name: 'job', data })));
	const good = await intake.add('Work', { value: 1 });
	await anyTrigger();
	await waitFor(() => good.isCompleted());
	for (const [index, { id }] of jobs.entries())
		expect((await intake.getJob(id!))?.failedReason).toMatch(reasons[index][1]);
	expect(await intake.getFailedCount()).toBe(reasons.length);
	expect(await queue.counts()).toMatchObject({ total: 1 });
});

test('a completed job keeps its result, but not its value and files', async () => {
	const queue = await world.queue('Work');
	const files = [{ fileName: 'scan.pdf', data: Buffer.from('PDF').toString('base64') }];
	const { id } = await intake.add('Work', { value: 'large', reference: 'A', files });
	await anyTrigger();
	await waitFor(async () => !(await intake.getJob(id!))!.data.files);
	const { data, returnvalue } = (await intake.getJob(id!))!;
	expect(data).toEqual({ reference: 'A' });
	expect(String((await queue.files(returnvalue.id))[0].data)).toBe('PDF');
});

test('jobs keep their place and their attempts while Redis takes no new work', async () => {
	const queue = await world.queue('Work');
	const jobs = await intake.addBulk([1, 2].map((value) => ({ name: 'Work', data: { value } })));
	await ask(redis, ['CONFIG', 'SET', 'appendonly', 'no']);
	await anyTrigger();
	await waitFor(async () => (await intake.getJob(jobs[0].id!))!.attemptsStarted > 1);
	await ask(redis, ['CONFIG', 'SET', 'appendonly', 'yes']);
	await waitFor(() => jobs[1].isCompleted());
	expect((await queue.peek()).resources).toMatchObject([{ value: 1 }, { value: 2 }]);
});
