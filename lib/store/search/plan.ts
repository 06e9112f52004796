import type { Condition, Filter } from '../../model/filter';
import { LIMITS } from '../../model/limits';
import { isOpen, STATUSES, type Status } from '../../model/resource';
import { CHILD_TAG, PLACES, RANKS_PER_PRIORITY, REVIEW_TAG } from '../core/layout';
import { escapeText } from '../core/records';

/** A stretch of one index, by rank. */
export interface Source {
	place: string;
	tag?: string;
	min: string;
	max: string;
}

/** Where the matches of some conditions can be found. */
export interface Plan {
	/** Each choice holds every match, so the smallest will do. */
	choices: Source[][];
	/** Prefixes in the reference index that hold every match between them. */
	references?: string[];
	/** The only choice holds each match once and nothing else. */
	exact: boolean;
}

interface Scope {
	statuses: readonly Status[];
	lowest: number;
	highest: number;
}

export function planSearch(
	{ match, conditions }: Filter,
	statuses: readonly Status[],
	childOf?: string,
): Plan {
	if (childOf !== undefined) {
		const isByStatus = conditions.length > 0 && conditions.every(({ field }) => field === 'status');
		const fits = (status: Status): boolean =>
			conditions[match === 'all' ? 'every' : 'some'](
				({ operator, value }) => (status === value) === (operator === 'is'),
			);
		const scope = {
			statuses: isByStatus ? statuses.filter(fits) : statuses,
			lowest: 0,
			highest: LIMITS.priority,
		};
		return {
			choices: [sources(scope, CHILD_TAG + childOf)],
			exact: isByStatus || conditions.length === 0,
		};
	}
	if (match === 'all' || conditions.length < 2) return planAll(conditions, statuses);

	const parts = conditions.map((condition) => planAll([condition], statuses));
	const everything = planAll([], statuses).choices;
	if (parts.every((part) => part.references)) {
		return {
			choices: everything,
			references: parts.flatMap((part) => part.references ?? []),
			exact: false,
		};
	}
	const union = parts.flatMap((part) => part.choices[0]);
	const indexed = conditions.every(
		(condition, index) => parts[index].exact || narrowsByTag(condition),
	);
	return { choices: indexed && union.length <= 300 ? [union] : everything, exact: false };
}

/** Those that a match can have. */
export const statusesIn = ({ choices }: Plan): Status[] =>
	STATUSES.filter((status) => choices[0].some(({ place }) => PLACES[status].includes(place)));

const narrowsByTag = ({ field, operator }: Condition): boolean =>
	field === 'tags' && operator !== 'hasNone';

const canMeet = (status: Status, { field }: Condition): boolean =>
	field === 'failureKind' ? status === 'failed' : field !== 'finishedAt' || !isOpen(status);

function planAll(conditions: Condition[], statuses: readonly Status[]): Plan {
	const scope: Scope = { statuses, lowest: 0, highest: LIMITS.priority };
	const tagChoices: string[][] = [];
	let references: string[] | undefined;
	let exact = true;

	for (const condition of conditions) {
		if (condition.field === 'status') {
			scope.statuses = scope.statuses.filter(
				(status) => (status === condition.value) === (condition.operator === 'is'),
			);
		} else if (condition.field === 'priority' && condition.operator !== 'neq') {
			const { operator, value } = condition;
			if (!operator.startsWith('lt'))
				scope.lowest = Math.max(scope.lowest, operator === 'gt' ? value + 1 : value);
			if (!operator.startsWith('gt'))
				scope.highest = Math.min(scope.highest, operator === 'lt' ? value - 1 : value);
		} else if (condition.field === 'tags' && condition.operator !== 'hasNone') {
			tagChoices.push(
				...(condition.operator === 'hasAny'
					? [condition.value]
					: condition.value.map((tag) => [tag])),
			);
		} else if (condition.field === 'review' && condition.value === 'pending') {
			tagChoices.push([REVIEW_TAG]);
		} else {
			exact = false;
			scope.statuses = scope.statuses.filter((status) => canMeet(status, condition));
			if (condition.field === 'reference' && condition.operator !== 'contains') {
				references = [escapeText(condition.value) + (condition.operator === 'is' ? '\0' : '')];
			}
		}
	}
	const choices =
		tagChoices.length === 0
			? [sources(scope)]
			: tagChoices.slice(0, 10).map((tags) => tags.flatMap((tag) => sources(scope, tag)));
	return { choices, references, exact: exact && tagChoices.flat().length <= 1 };
}

function sources({ statuses, lowest, highest }: Scope, tag?: string): Source[] {
	if (lowest > highest) return [];
	const min = String(1 - highest * RANKS_PER_PRIORITY);
	const max = String((1 - lowest) * RANKS_PER_PRIORITY - 1);
	return statuses.flatMap((status) => PLACES[status].map((place) => ({ place, tag, min, max })));
}
