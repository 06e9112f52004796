import { randomUUID } from 'node:crypto';
import { connect, type Client, type ConnectOptions, type Run } from '../../lib';
import { Launches } from '../../lib/launch';
import { activate } from '../../lib/launch/activate';
import type { ActiveTrigger, Launch, Trigger } from '../../lib/launch/trigger';
import type { LaunchSettingsInput } from '../../lib/model/launch';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';

export type Execution = Launch & { run: Run };

/** A trigger whose "executions" adopt their runs and then do what the test says. */
export interface TestTrigger extends ActiveTrigger {
	executions: Execution[];
	errors: unknown[];
	/** The nth execution, from 1. */
	nth(count: number): Promise<Execution>;
	/** Follows a new name or new settings, as a published trigger does. */
	become(name: string, settings?: LaunchSettingsInput): Promise<void>;
}

export const values = (count: number) => Array.from({ length: count }, (_, value) => ({ value }));

/** One namespace, with as many hosts as a test wants. */
export class World {
	private readonly cleanUps: Array<() => Promise<unknown>> = [];
	private readonly hosts: Client[] = [];
	client!: Client;
	launches!: Launches;

	private constructor(readonly address: ConnectOptions) {}

	static async open(address: ConnectOptions): Promise<World> {
		const world = new World({ ...address, namespace: randomUUID() });
		world.client = await world.host();
		world.launches = new Launches(world.client.asPerson('Operator'));
		return world;
	}

	async host(address: ConnectOptions = {}): Promise<Client> {
		const client = await connect({ ...this.address, ...address });
		this.hosts.push(client);
		this.cleanUps.push(() => client.close());
		return client;
	}

	async queue(name: string, count = 0, settings = {}) {
		await this.client.createQueue(name, { retryDelayMs: 0, ...settings });
		const queue = this.client.queue(name);
		if (count > 0) await queue.create(values(count));
		return queue;
	}

	/** Each host is an n8n of its own. There, `id` tells workflows apart, and by default the name. */
	async trigger(
		name: string,
		settings: LaunchSettingsInput,
		options: Partial<Trigger> & {
			host?: Client;
			id?: string;
			work?: (execution: Execution) => unknown;
		} = {},
	): Promise<TestTrigger> {
		const { host = this.client, id = name, work, ...overrides } = options;
		const instance = this.hosts.indexOf(host);
		let workflow = {
			type: 'workflow',
			name,
			workflowId: `${id}${instance || ''}`,
			instanceUrl: `http://n8n${instance || ''}`,
		} as const;
		const executions: Execution[] = [];
		const errors: unknown[] = [];
		const trigger: Trigger = {
			workflow,
			label: 'Trigger',
			site: randomUUID(),
			settings,
			onError: (error) => errors.push(error),
			async start(launch) {
				const run = host.joinRun(launch.runId);
				const { leaseMs } = await run.bind({ ...workflow, executionId: launch.runId });
				run.keepAlive(leaseMs);
				executions.push({ ...launch, run });
				await work?.({ ...launch, run });
			},
			...overrides,
		};
		const active = await activate(host, trigger);
		this.cleanUps.push(active.close);
		const nth = (count: number) => waitFor(() => executions[count - 1], woken);
		const become = (newName: string, newSettings = settings) => {
			workflow = { ...workflow, name: newName };
			return active.update({ ...trigger, workflow, settings: newSettings });
		};
		return Object.assign(active, { executions, errors, nth, become });
	}

	async status({ conditionId }: ActiveTrigger) {
		return (await this.launches.listConditions()).find(({ id }) => id === conditionId)!;
	}

	/** Waits until the condition gives this reason for not starting. */
	reaches(trigger: ActiveTrigger, state: string) {
		return waitFor(async () => {
			const status = await this.status(trigger);
			if (status.state === state) return status;
			throw new Error(`It is ${status.state}, not ${state}: ${status.sentence}`);
		});
	}

	async close(): Promise<void> {
		for (const cleanUp of this.cleanUps.reverse()) await cleanUp();
	}
}

/** Work that notes how much of it is under way at once. */
export function gauge() {
	const seen = { now: 0, most: 0 };
	const work = async ({ run }: Execution) => {
		seen.most = Math.max(seen.most, ++seen.now);
		await new Promise((resolve) => setTimeout(resolve, 5));
		seen.now--;
		await run.end();
	};
	return { seen, work };
}

/** Well inside the launcher's periodic look, so only a wake-up can meet it. */
export const woken = { timeoutMs: 5000, intervalMs: 5 };

export const mostInOnePeriod = (times: number[], periodMs: number) =>
	Math.max(...times.map((end) => times.filter((at) => at <= end && at > end - periodMs).length));

export let world: World;

/** One Redis for the file, and a new `world` for each test. */
export function useWorld() {
	let redis: TestRedis;
	beforeAll(async () => void (redis = await startRedis()));
	afterAll(() => redis.stop());
	beforeEach(async () => void (world = await World.open({ url: redis.url })));
	afterEach(() => world.close());
}
