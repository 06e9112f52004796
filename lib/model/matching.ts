import { AMBIGUOUS, valueFieldReader } from './field-path';
import type { COMPARISONS, Condition, Filter } from './filter';
import { compareNumbers, comparerTo, numberReadings } from './ordering';
import type { Resource } from './resource';

type ValueTest = Extract<Condition, { field: 'value' }>;

/** How many resources a search could not judge. Each is left out when it is 0. */
export interface Unjudged {
	/** Someone's read lock withholds the value. */
	withheld?: number;
	/**
	 * Greater or less met no number or date like the one given, the answer depends on how the
	 * field's text is read, several fields have the name, or the value is damaged.
	 */
	notCompared?: number;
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
		condition.field === 'value' && valueTest(condition, 'UTC')(undefined) === true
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
		case 'group':
		case 'parentId': {
			const text = resource[condition.field];
			return text !== null && textHolds(text, condition.operator, condition.value);
		}
		case 'failureKind':
			return (
				resource.failureKind !== null &&
				(resource.failureKind === condition.value) === (condition.operator === 'is')
			);
		case 'handlingMs':
			return (
				resource.handlingMs !== null &&
				satisfies(resource.handlingMs - condition.value, condition.operator)
			);
		case 'author':
			return [resource.author.name, resource.author.workflowId ?? ''].some((name) =>
				textHolds(name.toLowerCase(), condition.operator, condition.value.toLowerCase()),
			);
		case 'review':
			return !!resource.review && (resource.review.decision ?? 'pending') === condition.value;
		case 'assignee':
			return resource.review?.assignee?.toLowerCase() === condition.value.toLowerCase();
		default: {
			const time = resource[condition.field];
			if (time === null) return false;
			const difference = Date.parse(time) - condition.value;
			return condition.operator === 'before' ? difference < 0 : difference > 0;
		}
	}
}

function valueMatcher(condition: ValueTest, timeZone: string): Matcher {
	const read = valueFieldReader(condition.path);
	const test = valueTest(condition, timeZone);
	return ({ value, valueHidden, damaged }) => {
		// A match would give away what the read lock hides.
		if (valueHidden) return 'withheld';
		if (damaged) return 'notCompared';
		const found = read(value);
		return found === AMBIGUOUS ? 'notCompared' : test(found);
	};
}

function valueTest(condition: ValueTest, timeZone: string): (found: unknown) => Match {
	const { path, operator, value: wanted } = condition;
	const fieldsOf = path === '' || operator === 'contains' ? leavesOf : (found: unknown) => [found];
	switch (operator) {
		case 'isEmpty':
		case 'isNotEmpty':
			return (found) => isEmpty(found) === (operator === 'isEmpty');
		case 'contains':
		case 'startsWith':
			return (found) =>
				fieldsOf(found).some(
					(field) =>
						field !== undefined &&
						typeof field !== 'object' &&
						textHolds(String(field), operator, String(wanted)),
				);
		case 'eq':
		case 'neq':
			return (found) => {
				const equal = anyOf(fieldsOf(found).map((field) => isSame(field, wanted)));
				return typeof equal === 'boolean' ? equal === (operator === 'eq') : equal;
			};
		default: {
			const compare = comparerTo(wanted, timeZone);
			return (found) => {
				const answers = fieldsOf(found)
					.map((field) => compare(field).map((difference) => satisfies(difference, operator)))
					.filter((readings) => readings.length > 0);
				return answers.length === 0 ? 'notCompared' : anyOf(answers.map(agreed));
			};
		}
	}
}

const leavesOf = (found: unknown): unknown[] =>
	typeof found === 'object' && found !== null ? Object.values(found).flatMap(leavesOf) : [found];

const anyOf = (answers: Match[]): Match =>
	answers.includes(true) || (answers.find((answer) => answer !== false) ?? false);

/** The answer that all readings of a text give, if they give the same. */
const agreed = (answers: boolean[]): Match =>
	answers.includes(true) && (!answers.includes(false) || 'notCompared');

function textHolds(
	text: string,
	operator: 'is' | 'startsWith' | 'contains',
	wanted: string,
): boolean {
	// A Mac writes é as two characters, and a keyboard as one.
	const [whole, part] = [text.normalize(), wanted.normalize()];
	if (operator === 'is') return whole === part;
	return operator === 'startsWith'
		? whole.startsWith(part)
		: whole.toLowerCase().includes(part.toLowerCase());
}

function isEmpty(found: unknown): boolean {
	if (typeof found === 'object') return Object.keys(found ?? {}).length === 0;
	return found === undefined || found === '';
}

/** Form fields deliver text, so "5" equals 5 and "true" equals true. "05" still differs from "5". */
function isSame(found: unknown, wanted: unknown): Match {
	if (typeof found === 'number' || typeof wanted === 'number') {
		if (typeof found !== 'object' && String(found) === String(wanted)) return true;
		return isSameNumber(found, wanted);
	}
	if (typeof found === 'string' && typeof wanted === 'string') {
		if (textHolds(found, 'is', wanted)) return true;
		// As amounts 1.10 and 1.1 are the same, and as versions they are not.
		return /[.,]/.test(found + wanted) && isSameNumber(found, wanted) && 'notCompared';
	}
	if (typeof found === 'boolean' || typeof wanted === 'boolean') {
		return (
			typeof found !== 'object' && String(found).toLowerCase() === String(wanted).toLowerCase()
		);
	}
	return (found ?? null) === wanted;
}

function isSameNumber(found: unknown, wanted: unknown): Match {
	const others = numberReadings(wanted);
	return agreed(
		others.flatMap((other) => numberReadings(found).map((one) => compareNumbers(one, other) === 0)),
	);
}

function satisfies(difference: number, operator: (typeof COMPARISONS)[number]): boolean {
	if (difference === 0) return operator === 'eq' || operator === 'gte' || operator === 'lte';
	return operator === 'neq' || operator.startsWith(difference > 0 ? 'gt' : 'lt');
}
