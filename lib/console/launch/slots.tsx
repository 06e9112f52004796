import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { describeActor } from '../../model/actor';
import type { SlotInfo } from '../../model/slots';
import { call } from '../api';
import { formatNumber, plural } from '../format';
import { useMay, useOwnQueues } from '../session';
import { Button } from '../ui/button';
import { FormDialog } from '../ui/dialog';
import { Empty, WhenLoaded } from '../ui/states';
import { currentPaging, pageOf, Pager, Table, type Column } from '../ui/table';
import { Badge, Clipped, Time, Who } from '../ui/text';
import { reportDone } from '../ui/toast';
import { useLoad } from '../use-load';

/** A waiter has a `place` in line, from 1. */
type Claim = SlotInfo['waiters'][number] & { parked?: boolean; place?: number };
type Freeing = { name: string; holder: Claim };

const COLUMNS: Array<Column<Claim>> = [
	{ id: 'who', label: 'Who', cell: ({ actor }) => <Who actor={actor} /> },
	{
		id: 'state',
		label: 'State',
		cell: ({ place, parked }) =>
			place ? (
				<Badge>Number {place} in line</Badge>
			) : (
				<Badge tone="info">{parked ? 'Holds a slot, at a Wait step' : 'Holds a slot'}</Badge>
			),
	},
	{ id: 'since', label: 'Since', cell: ({ since }) => <Time at={since} /> },
];

function SlotCard(props: { slot: SlotInfo; onFree: (freeing: Freeing) => void }): VNode {
	const { name, slots, holders, waiters, waiterCount } = props.slot;
	const actions: Column<Claim> = {
		id: 'actions',
		label: 'Actions',
		kind: 'actions',
		cell: (holder) =>
			!holder.place && (
				<Button icon="unlock" onClick={() => props.onFree({ name, holder })}>
					Free slot
				</Button>
			),
	};
	return (
		<section class="card stack" aria-label={name}>
			<div class="row">
				<h2>
					<Clipped text={name} />
				</h2>
				<span class="muted">
					{formatNumber(holders.length)} of {plural(slots, 'slot')} in use
					{waiterCount > 0 && `, ${formatNumber(waiterCount)} waiting`}
				</span>
			</div>
			<Table<Claim>
				label={`Holders and waiters of ${name}`}
				columns={useMay('manage') ? [...COLUMNS, actions] : COLUMNS}
				rows={[...holders, ...waiters.map((waiter, index) => ({ ...waiter, place: index + 1 }))]}
				keyOf={({ runId }, index) => `${runId} ${index}`}
			/>
			{waiterCount > waiters.length && (
				<p class="hint">And {formatNumber(waiterCount - waiters.length)} more in line.</p>
			)}
		</section>
	);
}

function FreeDialog({ name, holder, onClose }: Freeing & { onClose: () => void }): VNode {
	const submit = (): Promise<void> =>
		call('slots/free', { name, runId: holder.runId }).then(({ freed }) =>
			reportDone(
				freed ? 'The slot was freed.' : 'That run no longer held the slot, so nothing was changed.',
			),
		);
	return (
		<FormDialog
			danger
			title={`Free a slot of “${name}”?`}
			submitLabel="Stop the run and free its slot"
			onSubmit={submit}
			onClose={onClose}
		>
			<p>
				This stops the {describeActor(holder.actor)}, so that it does not go on beside the next in
				line. Its other slots are freed too, and its resources go back at no cost.
			</p>
		</FormDialog>
	);
}

export function Slots(): VNode {
	const loaded = useLoad(async (signal) => (await call('slots/list', {}, signal)).slots);
	const [freeing, setFreeing] = useState<Freeing>();
	const nothing =
		useOwnQueues() === null
			? 'Nobody holds or awaits a slot'
			: 'A key that is limited to some queues sees no slots';
	const paging = currentPaging(loaded.data?.length);
	const shown = pageOf(loaded.data ?? [], paging);
	return (
		<>
			<p class="muted">
				The actions Acquire and Release let only so many executions at a time through a part of a
				workflow. A name is listed while someone holds or awaits it.
			</p>
			<WhenLoaded loaded={loaded}>
				{({ length }) => (
					<>
						{length === 0 && <Empty icon="lock" title={nothing} />}
						{shown.map((slot) => (
							<SlotCard key={slot.name} slot={slot} onFree={setFreeing} />
						))}
						{length > shown.length && <Pager {...paging} shown={shown.length} total={length} />}
					</>
				)}
			</WhenLoaded>
			{freeing && <FreeDialog {...freeing} onClose={() => setFreeing(undefined)} />}
		</>
	);
}
