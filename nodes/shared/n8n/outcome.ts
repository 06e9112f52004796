import type {
	ExecutionError,
	ExecutionStatus,
	INode,
	IRun,
	IRunExecutionData,
	Workflow,
} from 'n8n-workflow';
import type { EndRunInput } from '../../../lib';
import type { ErrorCode } from '../../../lib/model/errors';
import { lineageOf } from './lineage';
import { heldBy, type RememberedRun } from './memory';
import { nearest } from './origin';
import { explainUnclosed, needsComplete } from './unclosed';

const STOP_AND_ERROR = 'n8n-nodes-base.stopAndError';
/** n8n's timer for a timeout can fire a moment before the time that it noted. */
const TIMER_SLACK_MS = 250;

export const NO_RECORD: EndRunInput = {
	outcome: 'unknown',
	reason:
		'The outcome is unknown: the execution was waiting, and n8n has no record of how it ended. ' +
		'To avoid this, let the workflow save its executions, and stop a waiting one before deleting it.',
};

/** By calling execution: the error of its latest sub-workflow. */
export const subWorkflowErrors = new WeakMap<IRunExecutionData, ExecutionError>();

/** What ended an execution. n8n passes on a sub-workflow's error without its node. */
export function errorOf(data: IRunExecutionData): ExecutionError | undefined {
	const { error } = data.resultData;
	const inner = subWorkflowErrors.get(data);
	return inner && [error?.message, error?.description].includes(inner.message) ? inner : error;
}

function outcomeOfError(error: ExecutionError): EndRunInput {
	const { node, reason, context } = error as {
		node?: INode;
		reason?: string;
		context?: { queueCode?: ErrorCode };
	};
	const message = String(error.message ?? '');
	if (node?.type === STOP_AND_ERROR) return { outcome: 'rejected', reason: message };
	// Another attempt would repeat the work and end in the same way.
	if (context?.queueCode === 'itemLost')
		return { outcome: 'rejected', reason: `${message}. ${error.description}` };
	if (error.name?.endsWith('ExecutionCancelledError')) {
		return { outcome: reason === 'timeout' ? 'timedOut' : 'stopped' };
	}
	return { outcome: 'failed', reason: node ? `${message} (in node "${node.name}")` : message };
}

/** How an execution ended, from what n8n reports at its end. */
export function outcomeOfRun({ status, data }: IRun, timeoutAt = Infinity): EndRunInput {
	const error = errorOf(data);
	if (error) return outcomeOfError(error);
	if (status === 'canceled') {
		return { outcome: Date.now() + TIMER_SLACK_MS >= timeoutAt ? 'timedOut' : 'stopped' };
	}
	return { outcome: status === 'success' ? 'succeeded' : 'failed' };
}

/** The taken resources that are still held although the node that failed was given another of their queue. */
function findSpared(
	data: IRunExecutionData,
	workflow: Workflow,
	run: RememberedRun,
): Record<string, true> {
	const failed = data.executionData?.nodeExecutionStack[0];
	const source = failed?.source?.main?.[0];
	if (!source || failed.node.name !== data.resultData.lastNodeExecuted) return {};
	const lineage = lineageOf(data, workflow);
	const origins = new Set(
		failed.data.main[0]?.map((_, item) => lineage.originAt({ source, item })),
	);
	const layers = [...origins].flatMap((origin) =>
		nearest(origin, ({ role, reusable }) => !reusable && (role === 'taken' || role === 'closed')),
	);
	const others = layers.flatMap(({ resources }) => resources).filter(({ id }) => !run.held?.[id]);
	const queues = new Set(others.map(({ queue }) => queue));
	const spared = heldBy(run).filter((hold) => 'taken' in hold && queues.has(hold.queue));
	return Object.fromEntries(spared.map(({ id }) => [id, true]));
}

/** Adds to an outcome what the execution's items say about each resource. */
export function endingOf(
	outcome: EndRunInput,
	data: IRunExecutionData,
	workflow: Workflow,
	run: RememberedRun,
): EndRunInput {
	if (outcome.outcome !== 'succeeded')
		return { ...outcome, spared: findSpared(data, workflow, run) };
	return needsComplete(run)
		? { ...outcome, unclosed: explainUnclosed(data, workflow, run) }
		: outcome;
}

export const hasEnded = (status: ExecutionStatus): boolean =>
	['success', 'error', 'canceled', 'crashed'].includes(status);

/** How an execution ended, from what n8n has saved. Outside its engine, n8n may save only the status. */
export function outcomeOfRecord(status: ExecutionStatus, record: IRunExecutionData): EndRunInput {
	if (status === 'success') return { outcome: 'succeeded' };
	if (status === 'crashed')
		return { outcome: 'died', reason: 'n8n says that the execution crashed after its wait' };
	if (record.resultData.error) return outcomeOfError(record.resultData.error);
	return { outcome: status === 'canceled' ? 'stopped' : 'failed' };
}
