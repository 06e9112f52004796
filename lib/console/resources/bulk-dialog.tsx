import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { call } from '../api';
import { formatNumber, plural } from '../format';
import { asProblem } from '../problem';
import { Button } from '../ui/button';
import { Dialog } from '../ui/dialog';
import type { IconName } from '../ui/icon';
import { Note, ProblemNote } from '../ui/states';
import { notLive, refreshAll, useAction, useLoad } from '../use-load';
import type { Filter } from './filter';

export type Repair = 'requeue' | 'release' | 'delete';

export interface RepairWords {
	action: Repair;
	label: string;
	icon: IconName;
	question: (what: string) => string;
	effect: string;
	done: string;
}

export const REPAIRS: RepairWords[] = [
	{
		action: 'requeue',
		label: 'Back to the queue',
		icon: 'back',
		question: (what) => `Put ${what} back in the queue?`,
		effect:
			'A resource that is put back becomes New and is worked on again, even if it was Completed or a workflow has it now. A finished one gets all its attempts back.',
		done: 'put back in the queue',
	},
	{
		action: 'release',
		label: 'Release',
		icon: 'unlock',
		question: (what) => `Release ${what}?`,
		effect:
			'Both locks are lifted. A workflow that is working on a released resource can no longer change or complete it.',
		done: 'released',
	},
	{
		action: 'delete',
		label: 'Delete',
		icon: 'trash',
		question: (what) => `Delete ${what}?`,
		effect:
			'A deleted resource is gone for good, with its history and files. One that a workflow is working on must be released first.',
		done: 'deleted',
	},
];

const STEP = 1000;
/** Refusals that concern one resource, and need not stop the rest. */
const SKIPPABLE = ['locked', 'referenceReused', 'resourceNotFound'];

interface Tally {
	done: number;
	skipped: number;
	scanned: number;
}

interface Props {
	queue: string;
	action: Repair;
	filter: Filter;
	/** The ticked resources. With none, it is all that match the filter. */
	ids?: string[];
	inTab: number;
	onDone: () => void;
	onClose: () => void;
}

async function* steps({ queue, action, filter, ids }: Props): AsyncGenerator<Tally> {
	for (const id of ids ?? []) {
		try {
			const reply = await call(`resources/${action}`, { queue, id });
			const done = 'deleted' in reply ? Number(reply.deleted) : 1;
			yield { done, skipped: 1 - done, scanned: 1 };
		} catch (error) {
			if (!SKIPPABLE.includes(asProblem(error).code)) throw error;
			yield { done: 0, skipped: 1, scanned: 1 };
		}
	}
	if (ids) return;
	let after: string | undefined;
	do {
		const step = await call('resources/bulk', {
			queue,
			action,
			where: filter.where,
			after,
			maxScanned: STEP,
		});
		yield step;
		after = step.cursor ?? undefined;
	} while (after !== undefined);
}

export function BulkDialog(props: Props): VNode {
	const { queue, action, filter, ids, inTab, onDone, onClose } = props;
	const [words] = REPAIRS.filter((each) => each.action === action);
	const counted = useLoad(
		async (signal) =>
			ids?.length ?? (await call('resources/count', { queue, where: filter.where }, signal)).count,
		[],
		notLive,
	);
	const [count, setCount] = useState<number>();
	if (count === undefined && counted.data !== undefined) setCount(counted.data);
	const [tally, setTally] = useState<Tally>();
	const work = useAction();
	const stopped = useRef(false);
	const stop = (): void => void (stopped.current = true);
	useEffect(() => stop, []);

	async function run(): Promise<void> {
		const sum = { done: 0, skipped: 0, scanned: 0 };
		setTally({ ...sum });
		try {
			for await (const step of steps(props)) {
				for (const name of ['done', 'skipped', 'scanned'] as const) sum[name] += step[name];
				setTally({ ...sum });
				if (stopped.current) return;
			}
			onDone();
		} finally {
			refreshAll();
		}
	}

	const what = count === undefined ? 'all resources that match' : plural(count, 'resource');
	const summary = tally && `${plural(tally.done, 'resource')} ${words.done}.`;
	return (
		<Dialog
			title={tally ? words.label : words.question(what)}
			closeLabel={tally ? 'Close' : 'Cancel'}
			onClose={onClose}
			actions={
				(!tally || work.busy) && (
					<Button
						kind={tally ? undefined : action === 'delete' ? 'danger' : 'primary'}
						onClick={tally ? stop : () => work.run(run)}
					>
						{tally ? 'Stop' : words.label}
					</Button>
				)
			}
		>
			{!tally && !ids && (
				<div>
					<p>
						This applies to every resource in the queue
						{filter.words.length > 0 ? ' where:' : '.'}
					</p>
					<ul>
						{filter.words.map((line) => (
							<li key={line}>{line}</li>
						))}
					</ul>
				</div>
			)}
			{!tally && <p>{words.effect}</p>}
			{tally && work.busy && (
				<progress aria-label="Progress" max={ids?.length ?? inTab} value={tally.scanned} />
			)}
			{tally && (
				<div role="status">
					<Note tone={work.busy ? undefined : stopped.current || work.problem ? 'warning' : 'good'}>
						{work.busy
							? 'Working… '
							: stopped.current || work.problem
								? 'Stopped early. '
								: 'Done. '}
						{summary}
					</Note>
				</div>
			)}
			{!!tally?.skipped && (
				<Note tone="warning">
					{formatNumber(tally.skipped)} skipped:{' '}
					{action === 'requeue'
						? 'another resource has the same reference now'
						: 'in the hands of a running workflow'}
					, or already deleted.
				</Note>
			)}
			<ProblemNote problem={work.problem} />
		</Dialog>
	);
}
