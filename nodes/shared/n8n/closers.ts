// Finds the nodes of a workflow that could complete a resource which its start is handed.
import type { IConnections, INode, Workflow } from 'n8n-workflow';
import { isRecord } from '../../../lib/model/json';
import { publishedWorkflow } from './internals';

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

function operationOf(node: INode): unknown {
	const { resource = 'resource', operation } = node.parameters;
	return isOurNode(node) && !node.disabled && resource === 'resource' ? operation : undefined;
}

const textIn = (locator: unknown): string =>
	String((isRecord(locator) ? locator.value : locator) ?? '').trim();

/** With `nesting` above 0, the current resource is one that Get Next has taken on the way. */
function canClose(node: INode, queues: string[], nesting: number): boolean {
	const queue = textIn(node.parameters.queue).toLowerCase();
	if (queue === '') return nesting === 0;
	return queue.startsWith('=') || queues.some((name) => name.toLowerCase() === queue);
}

async function completes(
	node: INode,
	queues: string[],
	nesting: number,
	called: Set<string>,
): Promise<boolean> {
	if (operationOf(node) === 'complete') return canClose(node, queues, nesting);
	const id = textIn(node.parameters.workflowId);
	if (
		node.disabled ||
		nesting > 0 ||
		!CALLS_WORKFLOW.test(node.type) ||
		!/^\w/.test(id) ||
		called.has(id)
	)
		return false;
	const graph = await publishedWorkflow(id);
	const start = graph?.nodes.find(({ type }) => type.endsWith('.executeWorkflowTrigger'));
	return (
		start !== undefined &&
		(await findClosers(graph!, start.name, queues, new Set([...called, id]))).length > 0
	);
}

/** A Complete node, or a node that has one as a tool or calls a workflow with one. */
export async function findClosers(
	graph: Graph,
	start: string,
	queues: string[],
	called = new Set<string>(),
): Promise<string[]> {
	const byName = new Map(graph.nodes.map((node) => [node.name, node]));
	const toolsOf = (agent: string): INode[] =>
		graph.nodes.filter(({ name }) =>
			graph.connections[name]?.ai_tool?.flat().some((each) => each?.node === agent),
		);
	const closers = new Set<string>();
	const reached = new Map([[`0 ${start}`, { name: start, nesting: 0 }]]);
	for (const { name, nesting } of reached.values()) {
		const node = byName.get(name);
		if (!node) continue;
		for (const each of [node, ...toolsOf(name)])
			if (await completes(each, queues, nesting, called)) closers.add(name);

		const operation = operationOf(node);
		const closesInner =
			operation === 'complete' ||
			operation === 'fail' ||
			operation === 'postpone' ||
			operation === 'unlock' ||
			operation === 'delete';
		(graph.connections[name]?.main ?? []).forEach((_, output) => {
			const change = output > 0 ? 0 : operation === 'getNext' ? 1 : closesInner ? -1 : 0;
			const inner = Math.min(Math.max(nesting + change, 0), MAX_NESTING);
			for (const next of nodesAfter(graph, name, output))
				reached.set(`${inner} ${next}`, { name: next, nesting: inner });
		});
	}
	return [...closers];
}
