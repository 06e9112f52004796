// Pieces of ordinary workflows, for the tests of how they end.
import {
	chain,
	connect,
	queueAction,
	type Workflow,
	type WorkflowNode,
} from '../../support/workflow';
import { loop, Office } from './office';

import { ledger, site } from './regular-site';

export const open = (invoices: Array<string | object>, settings?: object) =>
	Office.open(site, ledger, invoices, settings);
export const BATCH = { mode: 'batch' };
export const NO_RETRY_YET = { retryDelayMs: 3_600_000 };
export const complete = queueAction('complete');
export const fail = queueAction('fail');
export const where = (...conditions: object[]) => ({ filters: { conditions } });
export const errorOf = ({ data }) => data.resultData.error?.message;
export const stoppedAt = (name: string) => ({
	status: 'failed',
	attempt: 1,
	reason: expect.stringContaining(`stopped at the node "${name}"`),
});
export const firstExecution = async (workflowId: string) =>
	site.n8n.getExecution((await site.n8n.waitForExecutions(workflowId, 1))[0].id);

/** `body` is done for one item at a time, after the nodes of `before`. */
export function looping(before: WorkflowNode[], body: WorkflowNode[]): Workflow {
	const over = loop();
	const workflow = connect(chain([...before, over]), over, body[0], { output: 1 });
	[...body.slice(1), over].forEach((next, index) => connect(workflow, body[index], next));
	return workflow;
}
