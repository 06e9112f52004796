import { REDIS_CREDENTIAL } from '../../../shared/connection';
import { callingExecutions, executionData } from '../../../shared/execution-internals';
import { runsIn } from '../../../shared/execution-memory';
import type { Step } from '../../step';

/** The IDs of this execution's run, and of those of the executions that are waiting for it. */
export async function ownRunIds(step: Step): Promise<string[]> {
	const { context } = step;
	const credentialId = context.getNode().credentials?.[REDIS_CREDENTIAL]?.id ?? '';
	const ids = [(await step.run()).id];
	let child = executionData(context);
	for (const caller of await callingExecutions(context)) {
		if (child.parentExecution?.shouldResume === false) break;
		// After n8n's "retry execution", the earlier runs in the list are those of the failed one.
		const run = runsIn(caller).findLast((each) => each.credentialId === credentialId);
		if (run && run.executionId === child.parentExecution?.executionId) ids.push(run.runId);
		child = caller;
	}
	return ids;
}
