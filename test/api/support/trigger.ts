import type { Client, Run } from '../../../lib';
import { activate } from '../../../lib/launch/activate';
import type { LaunchSettingsInput } from '../../../lib/model/launch';
import { unique } from './api';

/** A launch condition whose runs stay live until the test ends them. */
export async function startTrigger(
	client: Client,
	settings: LaunchSettingsInput,
	name = unique('Workflow'),
) {
	const workflow = { type: 'workflow', name } as const;
	const runs: Run[] = [];
	const { conditionId, close } = await activate(client, {
		workflow,
		label: 'Trigger',
		site: workflow.name,
		settings,
		onError: () => undefined,
		async start({ runId }) {
			const run = client.joinRun(runId);
			run.keepAlive((await run.bind({ ...workflow, executionId: runId })).leaseMs);
			runs.push(run);
		},
	});
	return { conditionId, close, runs };
}
