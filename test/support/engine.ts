import type { IDataObject, INodeExecutionData, INodeType, IRun } from 'n8n-workflow';
import { connect, type Client } from '../../lib';
import { packageName } from '../../scripts/lib/paths';
import { tempFolder } from '../../scripts/lib/temp';
import { redisCredentialType, withCredentials } from '../../scripts/lib/workflow';
import { startRedis, type TestRedis } from './redis';
import { chain, noOp, type Workflow, type WorkflowNode } from './workflow';

export interface EngineOptions {
	/** The items that the first node receives. The default is one empty item. */
	input?: IDataObject[];
	/** The same, for items with binary data. */
	items?: INodeExecutionData[];
	mode?: 'trigger' | 'manual';
	timezone?: string;
	credential?: object;
}

export interface Finished {
	run: IRun;
	error: { message: string; description?: string } | undefined;
	/** The items of a node's output, over all its runs. The default node is the last that ran. */
	items(node?: string, output?: number): INodeExecutionData[];
	json(node?: string, output?: number): IDataObject[];
}

export interface Engine {
	redis: TestRedis;
	client: Client;
	/** A new, empty queue that retries at once. */
	newQueue(settings?: object): Promise<ReturnType<Client['queue']>>;
	start(
		nodes: WorkflowNode[] | Workflow,
		options?: EngineOptions,
	): { finished: Promise<Finished>; cancel(): void };
	run(nodes: WorkflowNode[] | Workflow, options?: EngineOptions): Promise<Finished>;
	stop(): Promise<void>;
}

const BUILT_IN: Record<string, string> = {
	aggregate: 'Transform/Aggregate/Aggregate',
	merge: 'Merge/Merge',
	switch: 'Switch/Switch',
	noOp: 'NoOp/NoOp',
	set: 'Set/Set',
	sort: 'Transform/Sort/Sort',
	splitOut: 'Transform/SplitOut/SplitOut',
	stopAndError: 'StopAndError/StopAndError',
};

/**
 * n8n-core's own engine in this process, on a real Redis. It runs the action node, the built-in
 * nodes above, and any `extraNodes`, whose types have no package name.
 */
export async function startEngine(extraNodes: Record<string, INodeType> = {}): Promise<Engine> {
	// n8n-core reads these, and writes its settings file, when it is loaded.
	const home = tempFolder('engine');
	Object.assign(process.env, {
		N8N_USER_FOLDER: home.path,
		N8N_LOG_LEVEL: 'silent',
		N8N_DEFAULT_BINARY_DATA_MODE: 'default',
	});
	const core = jest.requireActual('n8n-core');
	const n8n = jest.requireActual('n8n-workflow');
	await jest.requireActual('@n8n/di').Container.get(core.BinaryDataService).init();
	const { ResourceQueue } = await import('../../nodes/ResourceQueue/ResourceQueue.node');
	const { closeClients } = await import('../../nodes/shared/clients');

	const redis = await startRedis();
	const client = await connect({ url: redis.url });
	const action = new ResourceQueue();
	let [executions, queues] = [0, 0];

	function typeNamed(type: string, version?: number): INodeType {
		const name = type.slice(type.lastIndexOf('.') + 1);
		if (type.startsWith(packageName)) return action;
		if (extraNodes[name]) return extraNodes[name];
		const path = BUILT_IN[name];
		const loaded = jest.requireActual(`n8n-nodes-base/dist/nodes/${path}.node.js`);
		return n8n.NodeHelpers.getVersionedNodeType(new loaded[path.split('/').at(-1)!](), version);
	}

	const start: Engine['start'] = (nodes, options = {}) => {
		const { input = [{}], mode = 'trigger', timezone = 'UTC' } = options;
		const plain = Array.isArray(nodes) ? chain([noOp({ name: 'input' }), ...nodes]) : nodes;
		const definition = withCredentials(plain, [{ id: '1', name: 'R', type: redisCredentialType }]);
		const workflow = new n8n.Workflow({
			...definition,
			id: 'workflow',
			active: false,
			settings: { ...definition.settings, timezone },
			nodeTypes: { getByName: typeNamed, getByNameAndVersion: typeNamed },
		});
		const executionId = String(++executions);
		const additionalData = {
			executionId,
			hooks: new core.ExecutionLifecycleHooks(mode, executionId, definition),
			currentNodeExecutionIndex: 0,
			instanceBaseUrl: 'http://localhost:5678/',
			webhookWaitingBaseUrl: 'http://localhost:5678/webhook-waiting',
			formWaitingBaseUrl: 'http://localhost:5678/form-waiting',
			getRunExecutionData: async () => undefined,
			credentialsHelper: {
				isCredentialUsableByNode: () => true,
				getDecrypted: async () => options.credential ?? { host: redis.host, port: redis.port },
			},
		};
		const main = [options.items ?? input.map((json) => ({ json }))];
		const first = {
			node: workflow.getNode(definition.nodes[0].name),
			data: { main },
			source: null,
		};
		const data = n8n.createRunExecutionData({ executionData: { nodeExecutionStack: [first] } });
		const engine = new core.WorkflowExecute(additionalData, mode, data);
		const running = engine.processRunExecutionData(workflow);
		// n8n goes by what its hooks are told, which for a stopped execution comes early.
		const reported = new Promise<IRun>((resolve) =>
			additionalData.hooks.addHandler('workflowExecuteAfter', resolve),
		);
		const finished = Promise.all([reported, running]).then(([run]) => describeRun(run));
		return { finished, cancel: () => running.cancel() };
	};

	return {
		redis,
		client,
		start,
		run: (nodes, options) => start(nodes, options).finished,
		async newQueue(settings = {}) {
			const { name } = await client.createQueue(`Work ${++queues}`, {
				retryDelayMs: 0,
				...settings,
			});
			return client.queue(name);
		},
		async stop() {
			await Promise.all([client.close(), closeClients()]);
			await Promise.all([redis.stop(), home.remove()]);
		},
	};
}

function describeRun(run: IRun): Finished {
	const { runData, lastNodeExecuted, error } = run.data.resultData;
	const items: Finished['items'] = (node = lastNodeExecuted!, output = 0) => {
		const tasks = runData[node]?.filter((task) => task.data) ?? [];
		if (tasks.length === 0) throw new Error(`"${node}" gave no output: ${error?.message}`);
		return tasks.flatMap((task) => task.data!.main[output] ?? []);
	};
	return {
		run,
		error: error && { message: error.message, description: error.description ?? undefined },
		items,
		json: (node, output) => items(node, output).map(({ json }) => json),
	};
}
