import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { WhereInput } from '../../model/filter';
import type { Status } from '../../model/resource';
import { plural, STATUS_LABELS, STATUS_ORDER, viewerZone } from '../format';
import { currentRoute, setParams, type Params } from '../route';
import { Button } from '../ui/button';
import { SelectField, TextField, type Bound } from '../ui/fields';
import { Note } from '../ui/states';
import { MoreFilters, morePartsOf, NO_MORE_FILTERS, type Part } from './more-filters';

const OPERATORS = { contains: 'contains', eq: 'is', gt: 'is above', lt: 'is below' };
type Operator = keyof typeof OPERATORS;
const OPERATOR_CHOICES = Object.entries(OPERATORS) as Array<[Operator, string]>;

interface Search {
	reference: string;
	tag: string;
	field: string;
	operator: Operator;
	text: string;
}

const NO_SEARCH: Search = { reference: '', tag: '', field: '', operator: 'contains', text: '' };

export interface Filter {
	status?: Status;
	search: Search;
	/** There is more to it than a status, so the number of matches is not known beforehand. */
	searching: boolean;
	where: WhereInput;
	/** Each condition in words. */
	words: string[];
	/** Those of them that the search bar does not show. */
	moreWords: string[];
	/** Where each field of the search is in a request. */
	paths: Partial<Record<keyof Search, string>>;
}

export function filterOf(params: Params, withoutArchive = false): Filter {
	const status = STATUS_ORDER.find((each) => each === params.status);
	const [reference, tag, field, text] = ['reference', 'tag', 'field', 'text'].map(
		(name) => params[name]?.trim() ?? '',
	);
	const operator = OPERATOR_CHOICES.find(([each]) => each === params.operator)?.[0] ?? 'contains';

	const parts: Part[] = [];
	if (status)
		parts.push([{ field: 'status', value: status }, `the status is ${STATUS_LABELS[status]}`]);
	if (reference) {
		parts.push([
			{ field: 'reference', operator: 'contains', value: reference },
			`the reference contains “${reference}”`,
		]);
	}
	if (tag) parts.push([{ field: 'tags', value: [tag] }, `a tag is “${tag}”`]);
	const subject = field ? `the field “${field}”` : 'a field of the value';
	if (text) {
		parts.push([
			{ field: 'value', path: field, operator, value: text },
			`${subject} ${OPERATORS[operator]} “${text}”`,
		]);
	} else if (field) {
		parts.push([
			{ field: 'value', path: field, operator: 'isNotEmpty' },
			`${subject} is filled in`,
		]);
	}
	const more = morePartsOf(params);
	parts.push(...more);
	const pathOf = (name: string): string =>
		`where.conditions.${parts.findIndex(([condition]) => condition.field === name)}`;
	return {
		status,
		search: { reference, tag, field, operator, text },
		searching: parts.length > (status ? 1 : 0),
		where: {
			conditions: parts.map(([condition]) => condition),
			timeZone: viewerZone,
			withoutArchive,
		},
		words: [...parts.map(([, words]) => words), ...(withoutArchive ? ['it is not archived'] : [])],
		moreWords: more.map(([, words]) => words),
		paths: {
			reference: `${pathOf('reference')}.value`,
			tag: `${pathOf('tags')}.value.0`,
			field: `${pathOf('value')}.path`,
			text: `${pathOf('value')}.value`,
		},
	};
}

/** Says how many resources a search left out because it could not judge them. */
export function NotCompared(props: {
	count?: number;
	filter: Filter;
	soFar?: boolean;
}): VNode | null {
	const { count, filter, soFar } = props;
	if (!count) return null;
	const { field, operator } = filter.search;
	return (
		<Note tone="warning">
			<strong>
				{plural(count, 'resource')} could not be compared{soFar && ' so far'}, and{' '}
				{count === 1 ? 'is' : 'are'} left out.
			</strong>{' '}
			{field ? `The field “${field}”` : 'The value'}{' '}
			{operator === 'gt' || operator === 'lt' ? 'holds no number or date like yours, or ' : ''}
			can be read in two ways, as 1.250 and 05/02/2030 can
			{field && ', or is there twice in different spellings'}.
		</Note>
	);
}

function applySearch({ operator, ...texts }: Search): void {
	setParams({
		...texts,
		operator: operator === 'contains' ? undefined : operator,
		page: undefined,
	});
}

export function clearSearch(): void {
	setParams(NO_MORE_FILTERS);
	applySearch(NO_SEARCH);
}

export function MoreFiltersButton(): VNode {
	const [isOpen, setOpen] = useState(false);
	return (
		<>
			<Button onClick={() => setOpen(true)}>More filters</Button>
			{isOpen && <MoreFilters params={currentRoute().params} onClose={() => setOpen(false)} />}
		</>
	);
}

export function SearchForm({ filter, onRepeat }: { filter: Filter; onRepeat: () => void }): VNode {
	const [draft, setDraft] = useState(filter.search);
	const applied = JSON.stringify(filter.search);
	useEffect(() => setDraft(filter.search), [applied]);
	const bind = <Name extends keyof Search>(name: Name): Bound<Search[Name]> => ({
		name: filter.paths[name],
		value: draft[name],
		onChange: (value) => setDraft((old) => ({ ...old, [name]: value })),
	});
	return (
		<form
			class="search"
			role="search"
			onSubmit={(event) => {
				event.preventDefault();
				if (JSON.stringify(draft) === applied) onRepeat();
				else applySearch(draft);
			}}
		>
			<TextField
				bare
				label="Reference contains"
				placeholder="Reference contains"
				{...bind('reference')}
			/>
			<TextField bare label="Tag" placeholder="Tag" {...bind('tag')} />
			<div class="joined">
				<TextField
					bare
					label="Field of the value"
					placeholder="Any value field"
					{...bind('field')}
				/>
				<SelectField bare label="Comparison" choices={OPERATOR_CHOICES} {...bind('operator')} />
				<TextField bare label="Text or number" placeholder="Text or number" {...bind('text')} />
			</div>
			<Button submit icon="search">
				Search
			</Button>
			{filter.searching && (
				<Button kind="quiet" icon="close" label="Clear the search" onClick={clearSearch} />
			)}
		</form>
	);
}
