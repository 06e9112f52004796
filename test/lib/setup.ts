import { Redis } from 'ioredis';
import {
	connect,
	type Client,
	type ConnectOptions,
	type NewResource,
	type Queue,
	type QueueSettingsInput,
} from '../../lib';
import { verifyNamespace } from '../../lib/store/maintenance/verify';
import { setClock } from '../support/simulated-clock';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';

export const WORK = 'Work';
const START = Date.UTC(2040, 0);
export const timeAt = (seconds: number) => new Date(START + seconds * 1000).toISOString();
/** Resources such as 'a1', whose group is their first letter. */
export const grouped = (names: string) =>
	names.split(' ').map((value) => ({ value, group: value[0] }));
export const inAYear = () => new Date(Date.now() + 365 * 86_400_000);
export const inMs = (ms: number) => new Date(Date.now() + ms);
export const values = (resources: Array<{ value: unknown }>) => resources.map(({ value }) => value);
export const refused = (code: string, text: string | RegExp = '') =>
	expect.objectContaining({
		code,
		message: typeof text === 'string' ? expect.stringContaining(text) : expect.stringMatching(text),
	});

/** One Redis for the file, and for each test an empty namespace whose indexes must hold at its end. */
export function useQueues(settings: () => ConnectOptions = () => ({})) {
	let count = 0;
	let clients: Client[] = [];
	const given = {
		server: undefined as unknown as TestRedis,
		redis: undefined as unknown as Redis,
		client: undefined as unknown as Client,
		/** The queue named WORK, with no retry delay. */
		queue: undefined as unknown as Queue,
		namespace: '',

		async connect(name?: string, overrides: ConnectOptions = {}, takesPart = true) {
			const address = { url: given.server.url, namespace: given.namespace, name };
			const client = await connect({ ...address, ...settings(), ...overrides }, takesPart);
			clients.push(client);
			return client;
		},
		async makeQueue(name: string, settings: QueueSettingsInput = {}) {
			await given.client.createQueue(name, { retryDelayMs: 0, ...settings });
			return given.client.queue(name);
		},
		async add(resource: Partial<NewResource> = {}) {
			const [{ id }] = await given.queue.create([{ value: 'v', ...resource }]);
			return { id, queue: WORK };
		},
		run: (name = 'Robot') => given.client.as({ type: 'program', name }).startRun(),
		person: (name = 'Operator') => given.client.asPerson(name).queue(WORK),
		look: async ({ id }: { id: string }) => (await given.person().peekById(id))!,
		/** Stops the namespace's clock, this many seconds after a whole second in the future. */
		at: (seconds: number) => setClock(given.client, START + seconds * 1000),
		longRun: (options = {}) => given.client.startRun({ leaseMs: 86_400_000, ...options }),
		/** The queue's keys that say something about groups. */
		groupKeys: async () =>
			(await given.keys()).filter((key) =>
				/:(groups|starts|rateEnds|pauses|throttled|view:.*)$/.test(key),
			),
		keys: () => given.redis.keys(`${given.client.store.keys.prefix}*`),
		/** Resolves once a waiter has asked for a wake-up on the resource. */
		someoneWaitsOn: ({ id }: { id: string }) =>
			waitFor(async () => {
				const key = `${given.client.store.keys.prefix}${id.split('-')[0]}:records`;
				return (await given.redis.hget(key, id))?.includes('"watched"');
			}),
	};

	beforeAll(async () => {
		given.server = await startRedis();
		given.redis = new Redis(given.server.url);
	});
	beforeEach(async () => {
		given.namespace = `test-${++count}`;
		given.client = await given.connect();
		given.queue = await given.makeQueue(WORK);
	});
	afterEach(async () => {
		const { problems } = await verifyNamespace(given.client.store);
		await Promise.all(clients.map((client) => client.close()));
		clients = [];
		await given.redis.flushall();
		expect(problems).toEqual([]);
	});
	afterAll(async () => {
		given.redis.disconnect();
		await given.server.stop();
	});
	return given;
}
