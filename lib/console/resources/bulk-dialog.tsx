import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Resource } from '../../model/resource';
import { formatNumber, plural, statusCounts } from '../format';
import { Button } from '../ui/button';
import { Dialog } from '../ui/dialog';
import { Loading, Note, ProblemNote } from '../ui/states';
import { notLive, refreshAll, useAction, useLoad } from '../use-load';
import { matchingBatch, tickedBatch, type Job, type Tally } from './bulk-repair';
import { NotCompared, type Filter } from './filter';
import { RepairEffect, type Repair } from './repairs';

interface Props {
	queue: string;
	repair: Repair;
	filter: Filter;
	/** With none, it is all that match the filter. */
	ticked?: Resource[];
	inTab: number;
	onDone: () => void;
	onClose: () => void;
}

const sizeOf = ({ counts }: Job): number =>
	Object.values(counts).reduce((sum, count) => sum + count, 0);

const accountedFor = ({ done, needless, skipped }: Tally): number => done + needless + skipped;

export function BulkDialog(props: Props): VNode {
	const { queue, repair, filter, ticked, inTab, onDone, onClose } = props;
	// What the person is asked about must not change under them, so it is loaded only once.
	const kept = useRef(ticked && tickedBatch(ticked));
	const { problem } = useLoad(
		async (signal) => (kept.current ??= await matchingBatch(queue, filter, repair, signal)),
		[],
		notLive,
	);
	const batch = kept.current;
	const [clearNotBefore, setClearNotBefore] = useState(false);
	const [job, setJob] = useState<Job>();
	const [tally, setTally] = useState<Tally>();
	const [finished, setFinished] = useState(false);
	const work = useAction();
	const stopped = useRef(false);
	const stop = (): void => void (stopped.current = true);
	useEffect(() => stop, []);

	async function run(chosen: Job): Promise<void> {
		setJob(chosen);
		const sum = { done: 0, needless: 0, skipped: 0, scanned: 0 };
		setTally({ ...sum });
		try {
			for await (const step of chosen.steps(repair, clearNotBefore)) {
				for (const name of Object.keys(sum) as Array<keyof Tally>) sum[name] += step[name] ?? 0;
				setTally({ ...sum });
				if (stopped.current && accountedFor(sum) < sizeOf(chosen)) return;
			}
			setFinished(true);
			onDone();
		} finally {
			refreshAll();
		}
	}

	if (job && tally) {
		return (
			<Dialog
				title={repair.label}
				closeLabel="Close"
				onClose={onClose}
				actions={
					work.busy && (
						<Button key="stop" onClick={stop}>
							Stop
						</Button>
					)
				}
			>
				{work.busy && (
					<progress aria-label="Progress" max={ticked?.length ?? inTab} value={tally.scanned} />
				)}
				<Outcome
					repair={repair}
					tally={tally}
					size={sizeOf(job)}
					state={work.busy ? 'Working…' : finished ? 'Done.' : 'Stopped early.'}
				/>
				<ProblemNote problem={work.problem} />
			</Dialog>
		);
	}
	const ofSystem = batch && repair.action === 'requeue' ? sizeOf(batch.systemFailures) : 0;
	return (
		<Dialog
			title={repair.question(batch ? plural(sizeOf(batch), 'resource') : 'all that match')}
			onClose={onClose}
			actions={
				<Button
					kind={repair.action === 'delete' ? 'danger' : 'primary'}
					disabled={!batch || sizeOf(batch) === 0}
					onClick={batch && (() => work.run(() => run(batch)))}
				>
					{repair.label}
				</Button>
			}
		>
			{!ticked && (
				<div>
					<p>
						This applies to every resource in the queue{filter.words.length > 0 ? ' where:' : '.'}
					</p>
					<ul>
						{filter.words.map((line) => (
							<li key={line}>{line}</li>
						))}
					</ul>
				</div>
			)}
			{batch ? (
				<p>
					<strong>{statusCounts(batch.counts).join(', ') || 'Nothing matches'}.</strong> Any that{' '}
					{ticked ? 'changed after you ticked it' : 'is added or changed from now on'} is left
					alone.
				</p>
			) : (
				!problem && <Loading />
			)}
			<NotCompared count={batch?.notCompared} filter={filter} />
			<RepairEffect
				repair={repair}
				scope={batch}
				bulk
				clearNotBefore={{ value: clearNotBefore, onChange: setClearNotBefore }}
			/>
			{batch && ofSystem > 0 && ofSystem < sizeOf(batch) && (
				<div>
					<Button icon="back" onClick={() => work.run(() => run(batch.systemFailures))}>
						Put back only the {plural(ofSystem, 'system failure')}
					</Button>
				</div>
			)}
			<ProblemNote problem={problem} />
		</Dialog>
	);
}

function Outcome(props: {
	repair: Repair;
	tally: Tally;
	size: number;
	state: 'Working…' | 'Done.' | 'Stopped early.';
}): VNode {
	const { repair, size, state } = props;
	const { done, needless, skipped } = props.tally;
	const changed = state === 'Done.' ? size - accountedFor(props.tally) : 0;
	const good = state === 'Done.' && done > 0;
	return (
		<div class="stack" role="status">
			<Note tone={good ? 'good' : state === 'Stopped early.' ? 'warning' : undefined}>
				{state} {done > 0 || state === 'Working…' ? plural(done, 'resource') : 'Nothing was'}{' '}
				{repair.done}.{needless > 0 && ` ${formatNumber(needless)} ${repair.needless}.`}
			</Note>
			{skipped > 0 && (
				<Note tone="warning">
					{formatNumber(skipped)} skipped: {repair.skipped}.
				</Note>
			)}
			{changed > 0 && (
				<Note tone="warning">
					{formatNumber(changed)} left alone: changed or deleted since you looked.
				</Note>
			)}
		</div>
	);
}
