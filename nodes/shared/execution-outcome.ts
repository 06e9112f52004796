import type { ExecutionError, INode, IRun, IRunExecutionData } from 'n8n-workflow';
import type { EndRunInput } from '../../lib';
import { errorOf } from './execution-internals';

const STOP_AND_ERROR = 'n8n-nodes-base.stopAndError';
/** n8n's timer for a timeout can fire a moment before the time that it noted. */
const TIMER_SLACK_MS = 250;

export const NO_RECORD: EndRunInput = {
	outcome: 'unknown',
	reason:
		'The outcome is unknown: the execution was waiting, and n8n has no record of how it ended. ' +
		'To avoid this, let the workflow save its executions, and stop a waiting one before deleting it.',
};

function outcomeOfError(error: ExecutionError): EndRunInput {
	const { node, reason } = error as { node?: INode; reason?: string };
	const message = String(error.message ?? '');
	if (node?.type === STOP_AND_ERROR) return { outcome: 'rejected', reason: message };
	if (error.name?.endsWith('ExecutionCancelledError')) {
		return { outcome: reason === 'timeout' ? 'timedOut' : 'stopped' };
	}
	return { outcome: 'failed', reason: node ? `${message} (in node "${node.name}")` : message };
}

/** How an execution ended, from what n8n reports at its end. */
export function outcomeOfRun({ status, data }: IRun, timeoutAt: number): EndRunInput {
	const error = errorOf(data);
	if (error) return outcomeOfError(error);
	if (status === 'canceled') {
		return { outcome: Date.now() + TIMER_SLACK_MS >= timeoutAt ? 'timedOut' : 'stopped' };
	}
	return { outcome: status === 'success' ? 'succeeded' : 'failed' };
}

/** How an execution ended, from what n8n has saved. Undefined while it has not. */
export function outcomeOfRecord(record: IRunExecutionData): EndRunInput | undefined {
	if (record.resultData.error) return outcomeOfError(record.resultData.error);
	// With "Save execution progress", n8n also saves executions that have nodes left to run.
	const { nodeExecutionStack = [], waitingExecution = {} } = record.executionData ?? {};
	const nodesLeft = nodeExecutionStack.length + Object.keys(waitingExecution).length;
	return record.waitTill || nodesLeft > 0 ? undefined : { outcome: 'succeeded' };
}
