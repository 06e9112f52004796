import { joinCaller, trackCalls, wasCalledByFollowed } from './calls';
import { isOurNode } from './closers';
import { onExecutionStart } from './engine';
import { memoryIn } from './memory';
import { notePairing } from './pairing';
import { guardRestart } from './restart';
import { noteUnderWay } from './slots';

/** From now on, follows every execution that can have to do with a resource. */
export function followExecutions(): void {
	onExecutionStart((execution) => {
		const { data, workflow } = execution;
		noteUnderWay(execution);
		const isRestart = memoryIn(data) !== undefined;
		if (!isRestart && !wasCalledByFollowed(data) && !Object.values(workflow.nodes).some(isOurNode))
			return;
		if (!execution.canBeFollowed) return;
		execution.follow();
		execution.onOutput((outputs, step) => notePairing(data, outputs, step));
		trackCalls(execution);
		if (isRestart) guardRestart(execution);
		else joinCaller(execution);
	});
}
