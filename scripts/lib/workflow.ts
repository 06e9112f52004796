import { packageName } from './paths';

export interface WorkflowNode {
	id?: string;
	name: string;
	type: string;
	typeVersion: number;
	position: [number, number];
	parameters: Record<string, unknown>;
	credentials?: Record<string, { id: string; name: string }>;
	webhookId?: string;
	/** Node settings such as `onError`, `retryOnFail` and `alwaysOutputData`. */
	[setting: string]: unknown;
}

export interface Connection {
	node: string;
	type: string;
	index: number;
}

/** A workflow as n8n exports it. */
export interface Workflow {
	id?: string;
	name: string;
	nodes: WorkflowNode[];
	/** By source node, then by connection type, then by output. */
	connections: Record<string, Record<string, Connection[][]>>;
	settings?: Record<string, unknown>;
	pinData?: Record<string, unknown>;
}

export interface Credential {
	id: string;
	name: string;
	type: string;
}

export const redisCredentialType = 'resourceQueueRedisApi';
export const consoleCredentialType = 'resourceQueueConsoleApi';
export const consoleNodeType = `${packageName}.resourceQueueConsole`;

function takes(node: WorkflowNode, { type }: Credential): boolean {
	if (type === redisCredentialType) return node.type.startsWith(`${packageName}.`);
	if (type === consoleCredentialType) return node.type === consoleNodeType;
	return false;
}

/** A copy in which each of this package's nodes has those of the credentials that it takes. */
export function withCredentials(workflow: Workflow, credentials: Credential[]): Workflow {
	const copy = structuredClone(workflow);
	for (const node of copy.nodes) {
		for (const { id, name, type } of credentials.filter((each) => takes(node, each))) {
			node.credentials = { ...node.credentials, [type]: { id, name } };
		}
	}
	return copy;
}
