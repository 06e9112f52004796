import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { LaunchConditionStatus } from '../../model/launch-status';
import { call } from '../api';
import { useMay } from '../session';
import { Button } from '../ui/button';
import { Note } from '../ui/states';
import { attempt } from '../ui/toast';

const DOUBLE_CLICK_MS = 1000;

type Props = { condition: LaunchConditionStatus };

export function RunNowButton({ condition: { id, workflow } }: Props): VNode {
	// A second click would be refused if the first took the last resource, and hide its success.
	const [justPressed, setJustPressed] = useState(false);
	function runNow(): void {
		setJustPressed(true);
		setTimeout(() => setJustPressed(false), DOUBLE_CLICK_MS);
		attempt(async () => {
			const { requested } = await call('conditions/run-now', { id });
			return `“${workflow.name}” ${requested ? 'was' : 'had already been'} asked for one run.`;
		});
	}
	return (
		<Button icon="play" busy={justPressed} onClick={runNow}>
			Run Now
		</Button>
	);
}

export function WaitingRunNow({ condition: { id } }: Props): VNode {
	const cancel = (): void =>
		attempt(async () => {
			const { cancelled } = await call('conditions/cancel-run-now', { id });
			return cancelled
				? 'Run Now was cancelled.'
				: 'Run Now was no longer waiting, so nothing was cancelled.';
		});
	return (
		<Note>
			<div class="row">
				Run Now is waiting to start one run.
				<span class="push" />
				{useMay('manage') && <Button onClick={cancel}>Cancel Run Now</Button>}
			</div>
		</Note>
	);
}
