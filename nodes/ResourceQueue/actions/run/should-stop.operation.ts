import type { Operation } from '../../operation';
import type { Step } from '../../step';
import { ownRunIds } from './own-runs';

const ENDED = 'The run was hard-stopped or lost its lease, and no longer holds its resources.';

async function stopReasonOf(step: Step): Promise<string | undefined> {
	const runs = await Promise.all(
		(await ownRunIds(step)).map((id) => step.client.joinRun(id).info()),
	);
	return runs.includes(null) ? ENDED : runs.find((run) => run?.stop)?.stop?.reason;
}

export const shouldStop: Operation = {
	value: 'shouldStop',
	name: 'Should Stop',
	action: 'Check whether the run should stop',
	description: 'Pass the items on to Continue, or to Stop if this run has been asked to stop',
	properties: [],
	outputNames: ['Continue', 'Stop'],
	execute: (step) =>
		step.each(async (index) => {
			const stopReason = await step.once('reason', () => stopReasonOf(step));
			const { json, binary } = step.items[index];
			// As an AI Agent's tool the node has one output, so the answer must be in the data.
			if (step.isTool) return { json: { shouldStop: stopReason !== undefined, stopReason } };
			const files = binary && { binary };
			if (stopReason === undefined) return [{ json, ...files }];
			return { second: { json: { ...json, stopReason }, ...files } };
		}),
};
