import type { ExecutionStatus, IDataObject, IRunExecutionData } from 'n8n-workflow';

export interface ExecutionSummary {
	id: string;
	workflowId: string;
	status: ExecutionStatus;
	mode: string;
	startedAt: string | null;
	stoppedAt: string | null;
	waitTill: string | null;
	retryOf: string | null;
}

export interface Execution extends ExecutionSummary {
	data: IRunExecutionData;
}

export const endStatuses: ExecutionStatus[] = ['success', 'error', 'canceled', 'crashed'];

/** The JSON of the items that a node sent to one of its outputs, over all its runs. */
export function outputOf(execution: Execution, nodeName: string, output = 0): IDataObject[] {
	const { runData, error } = execution.data.resultData;
	if (!runData[nodeName]) {
		const cause = error ? ` The execution failed: ${error.message}` : '';
		throw new Error(`The node "${nodeName}" did not run.${cause}`);
	}
	return runData[nodeName].flatMap((run) => run.data?.main[output] ?? []).map(({ json }) => json);
}
