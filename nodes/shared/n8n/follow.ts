import { follow, joinCaller, wasCalledByFollowed } from './calls';
import { isOurNode } from './closers';
import { onExecutionStart } from './engine';
import { memoryIn } from './memory';
import { guardRestart, inheritFromParkedCalls } from './restart';
import { noteUnderWay } from './under-way';

/** From now on, follows every execution that can have to do with a resource. */
export function followExecutions(): void {
	onExecutionStart((execution) => {
		const { data, workflow } = execution;
		noteUnderWay(execution);
		if (!execution.canBeFollowed) return;
		inheritFromParkedCalls(execution);
		const isRestart = memoryIn(data) !== undefined;
		if (!isRestart && !wasCalledByFollowed(data) && !Object.values(workflow.nodes).some(isOurNode))
			return;
		follow(execution);
		if (isRestart) guardRestart(execution);
		else joinCaller(execution);
	});
}
