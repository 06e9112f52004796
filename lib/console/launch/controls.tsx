import type { VNode } from 'preact';
import type { Blackout, Flag, Pool } from '../../model/launch-controls';
import type { LaunchConditionStatus } from '../../model/launch-status';
import { call } from '../api';
import {
	formatNumber,
	fromDateField,
	toDateField,
	viewerZone,
	WEEKDAYS,
	weekdayWords,
} from '../format';
import { CheckList, CodeField, SelectField, TextField, useForm } from '../ui/fields';
import { Clipped, None, Time, Who } from '../ui/text';
import { reportDone } from '../ui/toast';
import { useLoad } from '../use-load';
import { ControlList, type EditorProps } from './control-list';

export function Pools(): VNode {
	return (
		<ControlList<Pool>
			kind="pool"
			example="ERP licences"
			icon="columns"
			about="A pool is a number of slots that several workflows share, such as three licences for one program. Name it in each trigger."
			addLabel="Create pool"
			removeLabel="Delete"
			removalEffect="Workflows that name this pool will not start until it exists again."
			load={async (signal) => (await call('pools/list', {}, signal)).pools}
			Editor={PoolEditor}
			columns={[
				{
					id: 'slots',
					label: 'Slots in use',
					cell: ({ used, slots }) => `${formatNumber(used)} of ${formatNumber(slots)}`,
				},
			]}
		/>
	);
}

function PoolEditor({ item, frame }: EditorProps<Pool>): VNode {
	const { values, dirty, bind } = useForm({
		name: item?.name ?? '',
		slots: String(item?.slots ?? 1),
	});
	async function save(): Promise<void> {
		await call('pools/set', {
			name: values.name,
			slots: Number(values.slots),
			expected: item ?? null,
		});
		reportDone('Pool saved.');
	}
	return frame(
		{ name: bind('name'), dirty, save },
		<TextField
			required
			type="number"
			label="Slots"
			min={0}
			hint="How many runs may go at once. 0 lets none start."
			{...bind('slots')}
		/>,
	);
}

export function Flags(): VNode {
	return (
		<ControlList<Flag>
			kind="flag"
			example="ERP is down"
			icon="flag"
			about="A flag stands for something outside, such as “ERP is down”. A trigger can wait until it is set, or until it is cleared."
			addLabel="Set flag"
			removeLabel="Clear"
			removalEffect="Workflows that need this flag will no longer start, and those that it holds back will."
			load={async (signal) => (await call('flags/list', {}, signal)).flags}
			Editor={FlagEditor}
			columns={[
				{ id: 'by', label: 'Set by', cell: ({ setBy }) => <Who actor={setBy} /> },
				{ id: 'at', label: 'Set at', cell: ({ setAt }) => <Time at={setAt} /> },
				{
					id: 'until',
					label: 'Until',
					cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : 'It is cleared'),
				},
			]}
		/>
	);
}

function FlagEditor({ item, frame }: EditorProps<Flag>): VNode {
	const { values, dirty, bind } = useForm({
		name: item?.name ?? '',
		until: item?.expiresAt ? toDateField(item.expiresAt) : '',
	});
	async function save(): Promise<void> {
		await call('flags/set', {
			name: values.name,
			expiresAt: values.until ? fromDateField(values.until) : null,
			expected: item ?? null,
		});
		reportDone('Flag set.');
	}
	return frame(
		{ name: bind('name'), dirty, save },
		<TextField
			type="datetime-local"
			label="Until"
			hint={`In ${viewerZone}. With no date, it stays until someone clears it.`}
			{...bind('until')}
			name="expiresAt"
		/>,
	);
}

const TRIGGER_ZONE = "Each trigger's own";
const dateWords = (dates: string[]): string[] => dates.map((date) => date.replace('..', ' to '));

const COVERED_SHOWN = 10;

/** With each trigger's zone where that is the one in which the blackout's days are read. */
function coveredWords({ name, timeZone }: Blackout, conditions: LaunchConditionStatus[]): string {
	const covered = conditions
		.filter(({ blackouts }) => blackouts.includes(name))
		.map(({ workflow, settings }) => workflow.name + (timeZone ? '' : ` (${settings.timeZone})`));
	const names = [...new Set(covered)];
	const rest =
		names.length > COVERED_SHOWN ? ` and ${formatNumber(names.length - COVERED_SHOWN)} more` : '';
	return names.slice(0, COVERED_SHOWN).join(', ') + rest || 'No published workflow';
}

export function Blackouts(): VNode {
	const { data } = useLoad((signal) => call('conditions/list', {}, signal));
	return (
		<ControlList<Blackout>
			kind="blackout"
			example="Public holidays"
			icon="calendar"
			about="A blackout keeps workflows from starting on certain days, such as holidays or weekends."
			addLabel="Create blackout"
			removeLabel="Delete"
			removalEffect="The workflows that it blocks will start on those days again."
			load={async (signal) => (await call('blackouts/list', {}, signal)).blackouts}
			Editor={BlackoutEditor}
			columns={[
				{
					id: 'workflows',
					label: 'Workflows',
					cell: ({ workflows }) => <Clipped text={workflows === '*' ? 'All' : workflows} />,
				},
				{
					id: 'covers',
					label: 'Covers',
					kind: 'prose',
					cell: (blackout) => (data ? coveredWords(blackout, data.conditions) : <None />),
				},
				{
					id: 'dates',
					label: 'Dates',
					kind: 'prose',
					cell: ({ dates }) => dateWords(dates).join(', ') || <None />,
				},
				{
					id: 'weekdays',
					label: 'Weekdays',
					cell: ({ weekdays }) => weekdayWords(weekdays) || <None />,
				},
				{ id: 'zone', label: 'Time zone', cell: ({ timeZone }) => timeZone ?? TRIGGER_ZONE },
			]}
		/>
	);
}

function BlackoutEditor({ item, frame }: EditorProps<Blackout>): VNode {
	const { values, initial, dirty, bind } = useForm({
		name: item?.name ?? '',
		workflows: item?.workflows ?? '*',
		dates: dateWords(item?.dates ?? []).join('\n'),
		weekdays: item?.weekdays.map(String) ?? [],
		timeZone: item?.timeZone ?? '',
	});
	const zones = new Set(['', initial.timeZone, viewerZone, ...Intl.supportedValuesOf('timeZone')]);
	async function save(): Promise<void> {
		await call('blackouts/set', {
			...values,
			dates: values.dates.split(/[\n,;]/).filter((line) => line.trim() !== ''),
			weekdays: values.weekdays.map(Number),
			timeZone: values.timeZone || null,
			expected: item ?? null,
		});
		reportDone('Blackout saved.');
	}
	return frame(
		{ name: bind('name'), dirty, save },
		<>
			<TextField
				required
				label="Workflows"
				hint="A workflow's name. * stands for any text, so * alone is all of them."
				{...bind('workflows')}
			/>
			<CodeField
				label="Dates"
				rows={3}
				placeholder={'e.g. 2030-05-01\n2030-12-24 to 2030-12-26'}
				hint="One date or range on each line, with the year first."
				{...bind('dates')}
			/>
			<CheckList
				label="Every week on"
				choices={WEEKDAYS.map((day, index) => [String(index + 1), day] as const)}
				{...bind('weekdays')}
			/>
			<SelectField
				label="Time zone"
				choices={[...zones].map((zone) => [zone, zone || TRIGGER_ZONE] as const)}
				{...bind('timeZone')}
			/>
		</>,
	);
}
