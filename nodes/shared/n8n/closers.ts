// Finds the nodes of a workflow that could complete a resource which its start is handed.
import type { IConnections, IExecuteFunctions, INode, Workflow } from 'n8n-workflow';
import type { Client } from '../../../lib';
import { isRecord } from '../../../lib/model/json';
import { publishedWorkflow, workflowOf } from './internals';
import { rememberedRunOf, workOf } from './memory';

/** Deeper than this, Get Next is in a loop. */
const MAX_NESTING = 4;
const CALLS_WORKFLOW = /\.(executeWorkflow|toolWorkflow)$/;

export interface Graph {
	nodes: INode[];
	connections: IConnections;
}

export const graphOf = (workflow: Workflow): Graph => ({
	nodes: Object.values(workflow.nodes),
	connections: workflow.connectionsBySourceNode,
});

export const isOurNode = ({ type }: INode): boolean => /\.resourceQueue(Trigger|Tool)?$/.test(type);

/** The nodes that one output feeds, or with no output given, any. */
export function nodesAfter({ connections }: Graph, node: string, output?: number): string[] {
	const outputs = connections[node]?.main ?? [];
	return (output === undefined ? outputs.flat() : (outputs[output] ?? [])).flatMap(
		(each) => each?.node ?? [],
	);
}

/** The nodes that follow one, without those that it reaches only in a loop's next round. */
export function nodesAhead(graph: Graph, node: string): Set<string> {
	const fed = new Set(graph.nodes.flatMap(({ name }) => nodesAfter(graph, name)));
	const starts = graph.nodes.filter(({ name }) => !fed.has(name));
	// The shortest way to each node. It passes the head of every loop that the node is in.
	const ways = new Map(starts.map(({ name }) => [name, [name]]));
	for (const [name, way] of ways)
		for (const next of nodesAfter(graph, name)) if (!ways.has(next)) ways.set(next, [...way, next]);
	const ahead = new Set([node]);
	for (const name of ahead)
		for (const next of nodesAfter(graph, name))
			if (!ways.get(node)?.includes(next)) ahead.add(next);
	return ahead;
}

export function operationOf(node: INode): unknown {
	const { resource = 'resource', operation } = node.parameters;
	return isOurNode(node) && !node.disabled && resource === 'resource' ? operation : undefined;
}

/** A Split leaves the resource to its children, so it stands for a Complete. */
export const splitsResource = (node: INode): boolean =>
	operationOf(node) === 'split' && node.parameters.select !== 'new';

const textIn = (locator: unknown): string =>
	String((isRecord(locator) ? locator.value : locator) ?? '').trim();

export interface Goal {
	/** Those of the resources to be completed. */
	queues: string[];
	/** Whether the queue that a node picks is reusable. */
	borrows(node: INode): Promise<boolean>;
}

/** Goes by the queue's name, so it knows nothing of one that an expression picks. */
export function borrowsWith(client: Client | undefined): Goal['borrows'] {
	const known = new Map<string, Promise<boolean>>();
	return async ({ parameters }) => {
		const name = textIn(parameters.queue);
		if (!client || name === '' || name.startsWith('=')) return false;
		if (!known.has(name))
			known.set(
				name,
				client
					.queue(name)
					.isReusable()
					.catch(() => false),
			);
		return known.get(name)!;
	};
}

/** What Get Next has taken on the way and is still open, oldest first: `w` for work, `b` for borrowed. */
type Nesting = string;

const withoutLast = (nesting: Nesting, kind: string): Nesting =>
	nesting.replace(new RegExp(`${kind}(?=[^${kind}]*$)`), '');

/** The nesting behind the node's first output. */
async function nestingAfter(node: INode, nesting: Nesting, { borrows }: Goal): Promise<Nesting> {
	const operation = String(operationOf(node));
	if (operation === 'getNext')
		return (nesting + ((await borrows(node)) ? 'b' : 'w')).slice(0, MAX_NESTING);
	if (operation === 'complete' || operation === 'fail' || splitsResource(node))
		return withoutLast(nesting, 'w');
	if (!['postpone', 'unlock', 'delete'].includes(operation)) return nesting;
	return (await borrows(node)) ? withoutLast(nesting, 'b') : nesting.slice(0, -1);
}

function canClose(node: INode, queues: string[], nesting: Nesting): boolean {
	const queue = textIn(node.parameters.queue).toLowerCase();
	if (queue === '') return !nesting.includes('w');
	return queue.startsWith('=') || queues.some((name) => name.toLowerCase() === queue);
}

async function completes(
	node: INode,
	goal: Goal,
	nesting: Nesting,
	called: Set<string>,
): Promise<boolean> {
	if (operationOf(node) === 'complete' || splitsResource(node))
		return canClose(node, goal.queues, nesting);
	const id = textIn(node.parameters.workflowId);
	if (
		node.disabled ||
		nesting.includes('w') ||
		!CALLS_WORKFLOW.test(node.type) ||
		!/^\w/.test(id) ||
		called.has(id)
	)
		return false;
	const graph = await publishedWorkflow(id);
	const start = graph?.nodes.find(({ type }) => type.endsWith('.executeWorkflowTrigger'));
	return (
		start !== undefined &&
		(await findClosers(graph!, start.name, goal, new Set([...called, id]))).length > 0
	);
}

/** A Complete or Split node, or a node that has one as a tool or calls a workflow with one. */
export async function findClosers(
	graph: Graph,
	start: string,
	goal: Goal,
	called = new Set<string>(),
): Promise<string[]> {
	const byName = new Map(graph.nodes.map((node) => [node.name, node]));
	const toolsOf = (agent: string): INode[] =>
		graph.nodes.filter(({ name }) =>
			graph.connections[name]?.ai_tool?.flat().some((each) => each?.node === agent),
		);
	const closers = new Set<string>();
	const reached = new Map([[` ${start}`, { name: start, nesting: '' }]]);
	for (const { name, nesting } of reached.values()) {
		const node = byName.get(name);
		if (!node) continue;
		for (const each of [node, ...toolsOf(name)])
			if (await completes(each, goal, nesting, called)) closers.add(name);

		const after = await nestingAfter(node, nesting, goal);
		(graph.connections[name]?.main ?? []).forEach((_, output) => {
			const isSetAside = output > 0 && operationOf(node) === 'requestReview';
			const inner = isSetAside ? withoutLast(nesting, 'w') : output > 0 ? nesting : after;
			for (const next of nodesAfter(graph, name, output))
				reached.set(`${inner} ${next}`, { name: next, nesting: inner });
		});
	}
	return [...closers];
}

/** For a Get Next that has just borrowed, which the names in the workflow may not have shown. */
export async function noteBorrower(context: IExecuteFunctions, client: Client): Promise<void> {
	const run = rememberedRunOf(context, client);
	const own = context.getNode();
	if (!run?.trigger || !textIn(own.parameters.queue).startsWith('=')) return;
	const byName = borrowsWith(client);
	const found = await findClosers(graphOf(workflowOf(context)), run.nodeName, {
		queues: [...new Set(workOf(run).map(({ queue }) => queue))],
		borrows: async (node) => node.name === own.name || byName(node),
	});
	run.trigger.closers = [...new Set([...run.trigger.closers, ...found])];
}
