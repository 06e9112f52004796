import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageName, projectRoot } from '../../scripts/lib/paths';
import type { Workflow, WorkflowNode } from '../../scripts/lib/workflow';

export type { Workflow, WorkflowNode };

type Parameters = Record<string, unknown>;
/** `name`, and settings such as `onError` or `credentials`. */
type NodeSettings = Partial<WorkflowNode>;

/** Any node. A type with no dot is one of n8n's own. Its name is its type's last part, unless set. */
export function node(
	type: string,
	typeVersion: number,
	parameters: Parameters = {},
	settings: NodeSettings = {},
): WorkflowNode {
	return {
		id: randomUUID(),
		name: type.slice(type.lastIndexOf('.') + 1),
		type: type.includes('.') ? type : `n8n-nodes-base.${type}`,
		typeVersion,
		position: [0, 0],
		parameters,
		...settings,
	};
}

/** Connects `from` to `to` in a workflow, and adds `to` if it is not there yet. */
export function connect(
	workflow: Workflow,
	from: WorkflowNode,
	to: WorkflowNode,
	{ output = 0, input = 0, type = 'main' } = {},
): Workflow {
	for (const each of [from, to]) add(workflow, each);
	const outputs = ((workflow.connections[from.name] ??= {})[type] ??= []);
	while (outputs.length <= output) outputs.push([]);
	outputs[output].push({ node: to.name, type, index: input });
	return workflow;
}

function add(workflow: Workflow, added: WorkflowNode): void {
	if (workflow.nodes.some(({ id }) => id === added.id)) return;
	if (workflow.nodes.some(({ name }) => name === added.name)) {
		throw new Error(`Two nodes are named "${added.name}". Give one another name.`);
	}
	workflow.nodes.push({ ...added, position: [workflow.nodes.length * 240, 0] });
}

/** A workflow whose nodes follow one another. `connect` adds branches. */
export function chain(nodes: WorkflowNode[], settings: Parameters = {}): Workflow {
	const workflow: Workflow = {
		name: `Test ${randomUUID().slice(0, 8)}`,
		nodes: [],
		connections: {},
		settings: { executionOrder: 'v1', ...settings },
	};
	add(workflow, nodes[0]);
	nodes.slice(1).forEach((next, index) => connect(workflow, nodes[index], next));
	return workflow;
}

/** A workflow from examples/, by its file name without `.json`. */
export function example(name: string): Workflow {
	return JSON.parse(
		readFileSync(join(projectRoot, 'examples', `${name}.json`), 'utf8'),
	) as Workflow;
}

/** The value of a queue picker. */
export function queueByName(name: string): Parameters {
	return { __rl: true, mode: 'name', value: name };
}

export function queueTrigger(
	queue: string,
	parameters?: Parameters,
	settings?: NodeSettings,
): WorkflowNode {
	const all = { queue: queueByName(queue), ...parameters };
	return node(`${packageName}.resourceQueueTrigger`, 1, all, settings);
}

/** The action node, named after its operation. `queue` may be given as a plain name. */
export function queueAction(
	operation: string,
	parameters: Parameters = {},
	settings?: NodeSettings,
): WorkflowNode {
	const { queue } = parameters;
	const all = {
		resource: 'resource',
		operation,
		...parameters,
		...(typeof queue === 'string' && { queue: queueByName(queue) }),
	};
	return node(`${packageName}.resourceQueue`, 1, all, { name: operation, ...settings });
}

export function manualTrigger(settings?: NodeSettings): WorkflowNode {
	return node('manualTrigger', 1, {}, settings);
}

/** A POST webhook that answers with all items of the last node. */
export function webhook(
	path: string,
	parameters?: Parameters,
	settings?: NodeSettings,
): WorkflowNode {
	const defaults = { httpMethod: 'POST', responseMode: 'lastNode', responseData: 'allEntries' };
	return node(
		'webhook',
		2,
		{ path, ...defaults, ...parameters },
		{ webhookId: randomUUID(), ...settings },
	);
}

export function noOp(settings?: NodeSettings): WorkflowNode {
	return node('noOp', 1, {}, settings);
}

/** A Code node that runs once for all items. `throw` in it is an ordinary error. */
export function code(jsCode: string, settings?: NodeSettings): WorkflowNode {
	return node('code', 2, { jsCode }, settings);
}

/** From 65 s on, n8n parks the execution. */
export function waitSeconds(amount: number, settings?: NodeSettings): WorkflowNode {
	return node('wait', 1.1, { amount, unit: 'seconds' }, { webhookId: randomUUID(), ...settings });
}

export function stopAndError(errorMessage: string, settings?: NodeSettings): WorkflowNode {
	return node('stopAndError', 1, { errorMessage }, settings);
}
