const TRIGGER = 'Resource Queue Trigger';
const STEP = 'Replace Me With Your Steps';

/** A workflow that n8n's editor accepts by paste or by import. */
export function starterWorkflow(queue: string): Record<string, unknown> {
	// n8n runs a parameter that starts with "=" as an expression. Names are trimmed when looked up.
	const value = queue.startsWith('=') ? ` ${queue}` : queue;
	return {
		name: `Process ${queue}`.slice(0, 128).toWellFormed(),
		nodes: [
			{
				name: TRIGGER,
				type: 'n8n-nodes-resource-queue.resourceQueueTrigger',
				typeVersion: 1,
				position: [0, 0],
				parameters: { queue: { __rl: true, mode: 'name', value } },
			},
			{
				name: STEP,
				type: 'n8n-nodes-base.noOp',
				typeVersion: 1,
				position: [240, 0],
				parameters: {},
			},
		],
		connections: { [TRIGGER]: { main: [[{ node: STEP, type: 'main', index: 0 }]] } },
		settings: { executionOrder: 'v1' },
	};
}
