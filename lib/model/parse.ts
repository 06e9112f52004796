import type { z } from 'zod';
import { invalidInput, QueueError, quote } from './errors';

/**
 * Checks input against a schema. Our schemas word their messages as "must …", so that one
 * sentence can name the field, the rule and what was given.
 */
export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
	const outcome = schema.safeParse(input);
	if (outcome.success) return outcome.data;
	throw explainIssue(outcome.error.issues[0], input);
}

export function explainIssue(issue: z.core.$ZodIssue, input: unknown): QueueError {
	if (issue.code === 'unrecognized_keys') {
		const names = issue.keys.slice(0, 5).map(quote).join(', ');
		return invalidInput(`Unknown field ${names}`, 'Remove it or check its spelling.');
	}
	const field = issue.path.length > 0 ? `"${issue.path.join('.')}"` : 'The input';
	const rule = issue.message.startsWith('must ')
		? issue.message
		: `is not valid (${issue.message})`;
	const given = issue.path.reduce<unknown>(
		(parent, key) => (parent as Record<PropertyKey, unknown> | undefined)?.[key],
		input,
	);
	const tooLong = issue.code === 'too_big' && issue.origin !== 'number';
	return new QueueError(
		tooLong ? 'limitExceeded' : 'invalidInput',
		`${field} ${rule}, but it is ${describe(given)}`,
		tooLong ? 'Make it smaller and try again.' : 'Correct it and try again.',
	);
}

function describe(given: unknown): string {
	if (given === undefined) return 'missing';
	if (typeof given === 'string') {
		return given.length > 60 ? `a text of ${given.length} characters` : quote(given);
	}
	if (Array.isArray(given)) return `a list of ${given.length}`;
	return typeof given === 'object' && given !== null ? 'an object' : String(given);
}
