import type { COMPARISONS, Condition, Where } from './conditions';
import { valueAt } from './json';
import type { Resource } from './resource';

type ValueCondition = Extract<Condition, { field: 'value' }>;

export function matches(resource: Resource, { match, conditions }: Where): boolean {
	const test = (condition: Condition): boolean => holds(resource, condition);
	return match === 'any' && conditions.length > 0 ? conditions.some(test) : conditions.every(test);
}

function holds(resource: Resource, condition: Condition): boolean {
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
		case 'value':
			// A match would give away what the read lock hides.
			return (
				!resource.valueHidden && valueHolds(valueAt(resource.value, condition.path), condition)
			);
	}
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

function valueHolds(found: unknown, { operator, value: wanted }: ValueCondition): boolean {
	switch (operator) {
		case 'isEmpty':
		case 'isNotEmpty':
			return isEmpty(found) === (operator === 'isEmpty');
		case 'eq':
		case 'neq':
			return isSame(found, wanted) === (operator === 'eq');
		case 'contains':
		case 'startsWith':
			if (typeof found !== 'object') {
				return found !== undefined && textHolds(String(found), operator, String(wanted));
			}
			return (
				operator === 'contains' &&
				Object.values(found ?? {}).some((part) =>
					valueHolds(part, { field: 'value', path: '', operator, value: wanted }),
				)
			);
		default:
			return satisfies(order(found, wanted), operator);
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

function asNumber(input: unknown): number {
	if (typeof input === 'number') return input;
	return typeof input === 'string' && /^\s*[+-]?(\d+(\.\d*)?|\.\d+)\s*$/.test(input)
		? Number(input)
		: NaN;
}

const ZONED_DATE = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/;

/** Below, at or above zero; NaN when the two cannot be put in order. */
function order(found: unknown, wanted: unknown): number {
	const [left, right] = [asNumber(found), asNumber(wanted)];
	if (!Number.isNaN(left) || !Number.isNaN(right)) return left - right;
	if (typeof found !== 'string' || typeof wanted !== 'string' || found === '') return NaN;
	if (ZONED_DATE.test(found) && ZONED_DATE.test(wanted))
		return Date.parse(found) - Date.parse(wanted);
	return Number(found > wanted) - Number(found < wanted);
}

function satisfies(difference: number, operator: (typeof COMPARISONS)[number]): boolean {
	if (difference === 0) return operator === 'eq' || operator === 'gte' || operator === 'lte';
	if (Number.isNaN(difference)) return false;
	return operator === 'neq' || operator.startsWith(difference > 0 ? 'gt' : 'lt');
}
