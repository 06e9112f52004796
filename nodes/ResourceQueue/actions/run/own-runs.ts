import { callersOf } from '../../../shared/n8n/calls';
import type { Step } from '../../step';

/** The IDs of this execution's run, and of those of the executions that it works for. */
export async function ownRunIds(step: Step): Promise<string[]> {
	if (step.toolCall) return step.toolCall.sessionRunIds();
	const callers = await callersOf(step.context);
	const served = callers.filter(
		({ run, tied }) => tied && run.place === step.client.connection.place,
	);
	return [(await step.run()).id, ...served.map(({ run }) => run.runId)];
}
