import { AMBIGUOUS, valueFieldReader } from './field-path';
import { isOrdering, type COMPARISONS, type Condition, type Filter } from './filter';
import { asNumber, comparerTo } from './ordering';
import type { Resource } from './resource';

type ValueTest = Extract<Condition, { field: 'value' }>;

/** How many resources a search could not judge. Each is left out when it is 0. */
export interface Unjudged {
	/** Someone's read lock withholds the value. */
	withheld?: number;
	/** Greater or less met no number or date like the one given, or several fields have the name. */
	notCompared?: number;
}

export function addUnjudged(total: Unjudged, { withheld, notCompared }: Unjudged): void {
	if (withheld) total.withheld = (total.withheld ?? 0) + withheld;
	if (notCompared) total.notCompared = (total.notCompared ?? 0) + notCompared;
}

/** Yes, no, or why it cannot be said. */
export type Match = boolean | keyof Unjudged;
export type Matcher = (resource: Resource) => Match;

export function matcherOf({ match, conditions, timeZone = 'UTC' }: Filter): Matcher {
	const matchers = conditions.map((condition): Matcher =>
		condition.field === 'value'
			? valueMatcher(condition, timeZone)
			: (resource) => holds(resource, condition),
	);
	// One yes settles "any", and one no settles "all".
	const decisive = match === 'any' && conditions.length > 0;
	return (resource) => {
		let result: Match = !decisive;
		for (const matcher of matchers) {
			const answer = matcher(resource);
			if (answer === decisive) return answer;
			if (typeof answer === 'string') result = answer;
		}
		return result;
	};
}

/** The paths of the conditions that a resource meets by not having the field at all. */
export function pathsMetByAbsence({ conditions }: Filter): string[] {
	return conditions.flatMap((condition) =>
		condition.field === 'value' &&
		!isOrdering(condition.operator) &&
		valueHolds(undefined, condition)
			? [condition.path]
			: [],
	);
}

function holds(resource: Resource, condition: Exclude<Condition, ValueTest>): boolean {
	switch (condition.field) {
		case 'status':
			return (resource.status === condition.value) === (condition.operator === 'is');
		case 'tags': {
			const found = condition.value.filter((tag) => resource.tags.includes(tag)).length;
			if (condition.operator === 'hasAll') return found === condition.value.length;
			return found > 0 === (condition.operator === 'hasAny');
		}
		case 'priority':
			return satisfies(resource.priority - condition.value, condition.operator);
		case 'reference':
			return (
				resource.reference !== null &&
				textHolds(resource.reference, condition.operator, condition.value)
			);
		case 'author':
			return [resource.author.name, resource.author.workflowId ?? ''].some((name) =>
				textHolds(name.toLowerCase(), condition.operator, condition.value.toLowerCase()),
			);
		case 'createdAt':
		case 'updatedAt': {
			const difference = Date.parse(resource[condition.field]) - condition.value;
			return condition.operator === 'before' ? difference < 0 : difference > 0;
		}
	}
}

function valueMatcher(condition: ValueTest, timeZone: string): Matcher {
	const { path, operator, value: wanted } = condition;
	const read = valueFieldReader(path);
	const compare = comparerTo(wanted, timeZone);
	return ({ value, valueHidden }) => {
		// A match would give away what the read lock hides.
		if (valueHidden) return 'withheld';
		const found = read(value);
		if (found === AMBIGUOUS) return 'notCompared';
		if (!isOrdering(operator)) return valueHolds(found, condition);
		const difference = compare!(found);
		return Number.isNaN(difference) ? 'notCompared' : satisfies(difference, operator);
	};
}

function textHolds(
	text: string,
	operator: 'is' | 'startsWith' | 'contains',
	wanted: string,
): boolean {
	if (operator === 'is') return text === wanted;
	return operator === 'startsWith'
		? text.startsWith(wanted)
		: text.toLowerCase().includes(wanted.toLowerCase());
}

/** For every operator but greater and less. */
function valueHolds(found: unknown, condition: ValueTest): boolean {
	const { operator, value: wanted } = condition;
	switch (operator) {
		case 'isEmpty':
		case 'isNotEmpty':
			return isEmpty(found) === (operator === 'isEmpty');
		case 'contains':
		case 'startsWith':
			if (typeof found !== 'object') {
				return found !== undefined && textHolds(String(found), operator, String(wanted));
			}
			return (
				operator === 'contains' &&
				Object.values(found ?? {}).some((part) => valueHolds(part, condition))
			);
		default:
			return isSame(found, wanted) === (operator === 'eq');
	}
}

function isEmpty(found: unknown): boolean {
	if (typeof found === 'object') return Object.keys(found ?? {}).length === 0;
	return found === undefined || found === '';
}

/** Form fields deliver text, so "5" equals 5 and "true" equals true. "05" still differs from "5". */
function isSame(found: unknown, wanted: unknown): boolean {
	if (typeof found === 'number' || typeof wanted === 'number')
		return asNumber(found) === asNumber(wanted);
	if (typeof found === 'boolean' || typeof wanted === 'boolean') {
		return (
			typeof found !== 'object' && String(found).toLowerCase() === String(wanted).toLowerCase()
		);
	}
	return (found ?? null) === wanted;
}

function satisfies(difference: number, operator: (typeof COMPARISONS)[number]): boolean {
	if (difference === 0) return operator === 'eq' || operator === 'gte' || operator === 'lte';
	return operator === 'neq' || operator.startsWith(difference > 0 ? 'gt' : 'lt');
}
