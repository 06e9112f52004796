import type { IExecuteFunctions, INode } from 'n8n-workflow';
import { REDIS_CREDENTIAL } from '../connection';
import { executionData } from './internals';
import { memoryIn, type RememberedRun } from './memory';

export function credentialIdOf(context: { getNode(): INode }): string {
	return context.getNode().credentials?.[REDIS_CREDENTIAL]?.id ?? '';
}

/** The run with this credential that the context's execution has, or else works for. */
export function runBegunWith(context: object, credentialId: string): RememberedRun | undefined {
	// Outside an execution there is no data.
	const data = executionData(context as IExecuteFunctions);
	const { runs = [], callers = [] } = (data && memoryIn(data)) ?? {};
	const served = callers.filter(({ tied }) => tied).map(({ run }) => run);
	return [...runs, ...served].find((run) => run.credentialId === credentialId);
}
