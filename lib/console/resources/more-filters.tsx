// The conditions that have no room in the search bar.
import type { VNode } from 'preact';
import type { ConditionInput, TimeField } from '../../model/filter';
import {
	FAILURE_LABELS,
	formatDuration,
	formatMoment,
	fromDateField,
	toDateField,
} from '../format';
import { setParams, type Params } from '../route';
import { FormDialog } from '../ui/dialog';
import { SelectField, TextField, useForm } from '../ui/fields';
import { REVIEW_LABELS } from './order';

/** By their names in the address. */
export const NO_MORE_FILTERS = {
	kind: '',
	group: '',
	parent: '',
	review: '',
	assignee: '',
	time: '',
	from: '',
	to: '',
	longer: '',
	shorter: '',
};
type Values = typeof NO_MORE_FILTERS;

/** A condition, and the same in words. */
export type Part = [ConditionInput, string];

const TIMES: Record<TimeField, [label: string, words: string]> = {
	finishedAt: ['Finished', 'it finished'],
	startedAt: ['Started', 'it was started'],
	dueBy: ['Due by', 'it is due'],
	createdAt: ['Created', 'it was created'],
	updatedAt: ['Last change', 'it last changed'],
};

const among = <Name extends string>(
	names: Record<Name, unknown>,
	given: string,
): Name | undefined => (Object.hasOwn(names, given) ? (given as Name) : undefined);

const isMoment = (text: string): boolean => !Number.isNaN(Date.parse(text));

function valuesOf(params: Params): Values {
	const entries = Object.keys(NO_MORE_FILTERS).map((name) => [name, params[name]?.trim() ?? '']);
	const values = Object.fromEntries(entries) as Values;
	return { ...values, time: among(TIMES, values.time) ?? 'finishedAt' };
}

export function morePartsOf(params: Params): Part[] {
	const { group, parent, assignee, from, to, longer, shorter, ...chosen } = valuesOf(params);
	const [kind, review] = [among(FAILURE_LABELS, chosen.kind), among(REVIEW_LABELS, chosen.review)];
	const field = chosen.time as TimeField;
	const parts: Part[] = [];
	if (kind)
		parts.push([
			{ field: 'failureKind', value: kind },
			`the kind of failure is ${FAILURE_LABELS[kind]}`,
		]);
	if (group) parts.push([{ field: 'group', value: group }, `the group is “${group}”`]);
	if (parent) parts.push([{ field: 'parentId', value: parent }, `the parent is ${parent}`]);
	if (review)
		parts.push([{ field: 'review', value: review }, `the review is ${REVIEW_LABELS[review]}`]);
	if (assignee)
		parts.push([{ field: 'assignee', value: assignee }, `the assignee is “${assignee}”`]);
	// "From" includes its own moment, so that two months in a row miss nothing between them.
	if (isMoment(from))
		parts.push([
			{ field, operator: 'after', value: Date.parse(from) - 1 },
			`${TIMES[field][1]} at or after ${formatMoment(from)}`,
		]);
	if (isMoment(to))
		parts.push([
			{ field, operator: 'before', value: Date.parse(to) },
			`${TIMES[field][1]} before ${formatMoment(to)}`,
		]);
	for (const [seconds, operator, word] of [
		[longer, 'gt', 'longer'],
		[shorter, 'lt', 'shorter'],
	] as const) {
		const value = Math.round(Number(seconds) * 1000);
		if (seconds && value >= 0)
			parts.push([
				{ field: 'handlingMs', operator, value },
				`the handling time is ${word} than ${formatDuration(value)}`,
			]);
	}
	return parts;
}

export function MoreFilters({ params, onClose }: { params: Params; onClose: () => void }): VNode {
	const shown = valuesOf(params);
	const [from, to] = [shown.from, shown.to].map((at) => (isMoment(at) ? toDateField(at) : ''));
	const { values, bind } = useForm({ ...shown, from, to });
	const apply = (): Promise<void> => {
		const [from, to] = [values.from, values.to].map((text) => text && fromDateField(text));
		setParams({ ...values, from, to, time: (from || to) && values.time, page: undefined });
		return Promise.resolve();
	};
	const seconds = { type: 'number', min: 0, step: 'any' } as const;
	return (
		<FormDialog title="More filters" submitLabel="Apply" onSubmit={apply} onClose={onClose}>
			<div class="fields">
				<SelectField
					label="Kind of failure"
					choices={[['', 'Any'], ...Object.entries(FAILURE_LABELS)]}
					{...bind('kind')}
				/>
				<SelectField
					label="Date to filter by"
					choices={Object.entries(TIMES).map(([field, [label]]) => [field, label])}
					{...bind('time')}
				/>
			</div>
			<div class="fields">
				<TextField label="From" type="datetime-local" {...bind('from')} />
				<TextField label="Before" type="datetime-local" {...bind('to')} />
			</div>
			<div class="fields">
				<TextField label="Handled for more than (seconds)" {...seconds} {...bind('longer')} />
				<TextField label="Handled for less than (seconds)" {...seconds} {...bind('shorter')} />
			</div>
			<div class="fields">
				<TextField label="Group" {...bind('group')} />
				<TextField label="Parent ID" {...bind('parent')} />
			</div>
			<div class="fields">
				<SelectField
					label="Review"
					choices={[['', 'Any'], ...Object.entries(REVIEW_LABELS)]}
					{...bind('review')}
				/>
				<TextField label="Assignee" {...bind('assignee')} />
			</div>
		</FormDialog>
	);
}
