import Ajv from 'ajv/dist/2020';
import addFormats from 'ajv-formats';
import type { Role } from '../../lib/api/contract';
import { GET_ROUTES, POST_ROUTES, type RouteName } from '../../lib/api/route-names';
import { waitFor } from '../support/wait';
import { accepted, Caller, password, unique, useApi } from './support/api';
import { startTrigger } from './support/trigger';

const api = useApi();

type Who = Role | 'admin';
const EVERYONE: Who[] = ['viewer', 'producer', 'worker', 'reviewer', 'manager', 'admin'];
const READERS: Who[] = ['viewer', 'manager', 'admin'];
const ADDERS: Who[] = ['producer', 'worker', 'manager', 'admin'];
const WORKERS: Who[] = ['worker', 'manager', 'admin'];
const REVIEWERS: Who[] = ['reviewer', 'manager', 'admin'];
const MANAGERS: Who[] = ['manager', 'admin'];

/** A queue of its own for one try at a route. */
interface Scene {
	queue: string;
	id: string;
	/** Whoever tries, if they may; else the admin. */
	owner: Caller;
}

const file = { fileName: 'a.txt', data: 'aGk=' };
const none = () => ({});
const inQueue = ({ queue }: Scene) => ({ queue });
const one = ({ queue, id }: Scene) => ({ queue, id });
const run = async ({ queue, owner }: Scene) => ({
	runId: (await owner.call('work/take', { queue })).runId,
});
const held = async (scene: Scene) => ({ ...one(scene), ...(await run(scene)) });
const inReview = async (scene: Scene) => {
	await api.admin.call('work/request-review', await held({ ...scene, owner: api.admin }));
	return one(scene);
};
const named = () => ({ name: unique('Name') });
const slot = async ({ queue: name, owner }: Scene) => ({
	name,
	runId: (await owner.call('slots/acquire', { name })).runId,
});
const closeLater: Array<() => Promise<void>> = [];
const condition = async ({ queue }: Scene) => {
	const trigger = await startTrigger(api.client, { queues: [queue], flagsSet: ['never'] });
	closeLater.push(trigger.close);
	return { id: trigger.conditionId };
};

/** For each route: who may use it, and a request that succeeds for them. */
const ROUTES: Record<RouteName, [Who[], (scene: Scene) => object | Promise<object>]> = {
	'session/start': [EVERYONE, () => ({ password })],
	'session/get': [EVERYONE, none],
	'session/end': [EVERYONE, none],
	'openapi.json': [EVERYONE, none],
	counts: [READERS, none],
	metrics: [READERS, none],
	'storage/get': [READERS, none],
	'queues/list': [READERS, none],
	'queues/get': [READERS, inQueue],
	'queues/statistics': [READERS, inQueue],
	'queues/create': [MANAGERS, ({ queue }) => ({ queue: `${queue} too` })],
	'queues/update': [MANAGERS, ({ queue }) => ({ queue, paused: true })],
	'queues/resume': [MANAGERS, inQueue],
	'groups/list': [READERS, inQueue],
	'groups/resume': [MANAGERS, ({ queue }) => ({ queue, group: 'a' })],
	'queues/delete': [MANAGERS, inQueue],
	'resources/add': [ADDERS, ({ queue }) => ({ queue, resources: [{ value: 1 }] })],
	'resources/add-parent': [ADDERS, ({ queue }) => ({ queue, parent: { value: 1 } })],
	'resources/wait': [
		ADDERS,
		async ({ queue, owner }) => {
			const [id] = await owner.add(queue, { value: 1 });
			await api.admin.call('resources/edit', { queue, id, status: 'completed' });
			return { queue, id };
		},
	],
	'resources/list': [READERS, inQueue],
	'resources/count': [READERS, inQueue],
	'resources/get': [READERS, one],
	'resources/children': [
		READERS,
		async ({ queue }) => {
			const children = [{ queue, resources: [{ value: 1 }] }];
			const { id } = await api.admin.call('resources/add-parent', {
				queue,
				parent: { value: 1 },
				children,
			});
			return { queue, id };
		},
	],
	'resources/file': [READERS, one],
	'resources/export': [READERS, ({ queue }) => ({ queue, format: 'csv' })],
	'resources/edit': [MANAGERS, (scene) => ({ ...one(scene), locks: { read: true } })],
	'resources/requeue': [MANAGERS, one],
	'resources/release': [MANAGERS, one],
	'resources/delete': [MANAGERS, one],
	'resources/bulk': [MANAGERS, ({ queue }) => ({ queue, action: 'delete', where: {} })],
	'import/preview': [ADDERS, () => ({ format: 'csv' })],
	'import/add': [ADDERS, ({ queue }) => ({ queue, format: 'csv' })],
	'work/take': [WORKERS, inQueue],
	'work/renew': [WORKERS, run],
	'work/end': [WORKERS, run],
	'work/complete': [WORKERS, held],
	'work/split': [WORKERS, held],
	'work/fail': [WORKERS, held],
	'work/file': [WORKERS, held],
	'work/request-review': [WORKERS, held],
	'reviews/list': [REVIEWERS, async (scene) => (await inReview(scene)) && {}],
	'reviews/get': [REVIEWERS, inReview],
	'reviews/file': [REVIEWERS, inReview],
	'reviews/decide': [
		REVIEWERS,
		async (scene) => ({ ...(await inReview(scene)), decision: 'approved' }),
	],
	'work/progress': [WORKERS, async (scene) => ({ ...(await held(scene)), percent: 5 })],
	'work/postpone': [
		WORKERS,
		async (scene) => ({ ...(await held(scene)), until: '2100-01-01T00:00:00Z' }),
	],
	'work/unlock': [WORKERS, held],
	'slots/acquire': [WORKERS, named],
	'slots/release': [WORKERS, slot],
	'slots/list': [READERS, async (scene) => (await slot({ ...scene, owner: api.admin })) && {}],
	'slots/free': [MANAGERS, slot],
	'conditions/list': [READERS, async (scene) => (await condition(scene)) && inQueue(scene)],
	'conditions/history': [READERS, none],
	'conditions/workflow': [READERS, inQueue],
	'conditions/run-now': [MANAGERS, condition],
	'conditions/cancel-run-now': [MANAGERS, condition],
	'conditions/stop': [MANAGERS, condition],
	'pools/set': [MANAGERS, () => ({ ...named(), slots: 2 })],
	'pools/list': [READERS, none],
	'pools/delete': [MANAGERS, named],
	'flags/set': [WORKERS, named],
	'flags/list': [READERS, none],
	'flags/delete': [WORKERS, named],
	'blackouts/set': [MANAGERS, () => ({ ...named(), dates: ['2001-01-01'] })],
	'blackouts/list': [READERS, none],
	'blackouts/delete': [MANAGERS, named],
	'keys/list': [['admin'], none],
	'keys/create': [['admin'], () => ({ ...named(), role: 'viewer' })],
	'keys/revoke': [['admin'], () => ({ id: 'unknown' })],
	'audit/list': [READERS, none],
};

interface Operation {
	requestBody?: { content: Record<string, { schema: object }> };
	responses: Record<string, { content: Record<string, { schema: object }> }>;
}
let document: { paths: Record<string, Record<string, Operation>>; components: object };
const keys = {} as Record<Who, Caller>;
const ajv = addFormats(new Ajv({ strict: false }));

beforeAll(async () => {
	document = await accepted(api.admin.request('openapi.json'));
	ajv.addSchema({ components: document.components }, 'api');
	for (const who of EVERYONE) keys[who] = who === 'admin' ? api.admin : await api.admin.newKey(who);

	// So that the lists have something in them to check against the document.
	const queue = await api.admin.newQueue();
	await api.admin.add(queue, { value: 1 }, { value: 2 });
	const trigger = await startTrigger(api.client, { queues: [queue] });
	await (await waitFor(() => trigger.runs[0])).end();
	await waitFor(() => trigger.runs[1]);
	await trigger.close();
});
afterEach(() => Promise.all(closeLater.splice(0).map((close) => close())));

function expectToFit(body: unknown, { schema }: { schema: object }) {
	const check = ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"api#/')));
	expect(check(body) ? [] : check.errors).toEqual([]);
}

async function attempt(name: RouteName, caller: Caller, owner: Caller) {
	const queue = await api.admin.newQueue();
	const [id] = await api.admin.add(queue, { value: { secret: 'classified' }, files: [file] });
	const input = await ROUTES[name][1]({ queue, id, owner });
	const response = await (name === 'import/add' || name === 'import/preview'
		? caller.upload(name, input as Record<string, string>, 'name\nAnn\n')
		: caller.request(name, input));
	return { input, response };
}

test('the OpenAPI document lists exactly the routes that are tried here and served by n8n', () => {
	const listed = Object.keys(document.paths).map((path) => path.slice(1));
	expect(listed.toSorted()).toEqual(Object.keys(ROUTES).toSorted());
	expect(listed.toSorted()).toEqual([...GET_ROUTES, ...POST_ROUTES].toSorted());
});

describe.each(Object.keys(ROUTES) as RouteName[])('%s', (name) => {
	const [allowed] = ROUTES[name];

	test(`is for ${allowed.join(', ')}, and answers as the document says`, async () => {
		const [{ requestBody, responses }] = Object.values(document.paths[`/${name}`]);
		for (const who of EVERYONE) {
			const may = allowed.includes(who);
			const endsSession = name === 'session/end' && who === 'admin';
			const caller = endsSession ? await Caller.signIn(api.base) : keys[who];
			const { input, response } = await attempt(name, caller, may ? caller : api.admin);
			const text = await response.text();
			expect([who, response.status, response.ok || text]).toEqual(
				may ? [who, 200, true] : [who, 403, expect.stringContaining('forbidden')],
			);

			const type = response.headers.get('content-type')!.split(';')[0];
			const described = responses[may ? 200 : 'default'].content[type];
			expect(described).toBeDefined();
			if (type === 'application/json' && name !== 'openapi.json') {
				expectToFit(JSON.parse(text), described);
			}
			const body = requestBody?.content['application/json'];
			if (body) expectToFit(input, body);
		}
	});

	if (name === 'session/start') return;

	test('refuses no token, a wrong one, and the password as a token', async () => {
		for (const token of ['', 'rqk_wrong', 'rqs_wrong', password]) {
			const { response } = await attempt(name, new Caller(api.base, token), api.admin);
			expect(response.status).toBe(401);
		}
	});

	test("shows a limited key nothing of another's queue, and lets it change nothing there", async () => {
		const limited = await api.admin.newKey('manager', ['Elsewhere']);
		const { input, response } = await attempt(name, limited, api.admin);
		if (['queue', 'runId', 'id', 'name'].some((field) => field in input)) {
			expect([403, 404]).toContain(response.status);
		} else {
			expect(await response.text()).not.toMatch(/Queue \d|Workflow \d|classified/);
		}
	});
});
