import type { ErrorObject, Options, ValidateFunction } from 'ajv';
import { invalidInput, limitExceeded, messageOf, type QueueError, quote } from './errors';
import { LINEAR_KEYWORDS } from './schema-keywords';
import { patternsCompileQuickly } from './schema-patterns';
import { finishesWithin } from './time-limit';

export type JsonSchema = Record<string, unknown>;

export interface Validator {
	/** How the value breaks the schema, in words. It may never return, so run it under a time limit. */
	mismatchOf(value: unknown): string | undefined;
	/** The pattern that was at work when a check was broken off, and on which text. */
	takeUnfinishedMatch(): Match | undefined;
}
type Match = { pattern: string; text: string };

export async function compileSchema(
	schema: JsonSchema,
	queueName: string,
	limitMs: number,
): Promise<Validator> {
	const tooComplex = (what: string): QueueError =>
		limitExceeded(
			`The schema of the queue ${quote(queueName)} takes too long to prepare`,
			`Simplify ${what}, or remove the schema.`,
		);
	if (!(await patternsCompileQuickly(schema))) throw tooComplex('its patterns');

	const { $schema: draft, ...rules } = schema;
	const { default: Ajv } = /20(19|20)/.test(String(draft))
		? await import('ajv/dist/2020.js')
		: await import('ajv');
	const { default: addFormats } = await import('ajv-formats');

	let matching: Match | undefined;
	const regExp = (
		pattern: string,
		flags: string,
	): Pick<RegExp, 'test'> & { toString(): string } => {
		const compiled = new RegExp(pattern, flags);
		const test = (text: string): boolean => {
			matching = { pattern, text };
			const matches = compiled.test(text);
			matching = undefined;
			return matches;
		};
		// Ajv tells patterns apart by their text.
		return { test, toString: () => compiled.toString() };
	};
	const options: Options = {
		strict: false,
		// Unknown keywords are refused: a misspelt rule would otherwise let every value through.
		strictSchema: true,
		logger: false,
		ownProperties: true,
		// Inlining and optimizing are most of the time that a large schema takes to compile.
		inlineRefs: false,
		code: { optimize: false, regExp: Object.assign(regExp, { code: 'new RegExp' }) },
	};

	let validate!: ValidateFunction;
	const compile = (): void => {
		try {
			if ('$async' in rules) throw new Error('"$async" is not supported');
			const ajv = new Ajv(options);
			addFormats(ajv);
			for (const own of LINEAR_KEYWORDS) ajv.removeKeyword(own.keyword).addKeyword(own);
			validate = ajv.compile(rules);
		} catch (error) {
			if (isStackOverflow(error)) throw endless(queueName);
			throw invalidInput(
				`The schema is not a valid JSON Schema (${messageOf(error).slice(0, 500)})`,
				'Correct it and save it again.',
			);
		}
	};
	if (!(await finishesWithin(limitMs, queueName, compile))) throw tooComplex('it');
	return {
		mismatchOf: (value) => (validate(value) ? undefined : describe(validate.errors![0])),
		takeUnfinishedMatch(): Match | undefined {
			const match = matching;
			matching = undefined;
			return match;
		},
	};
}

export const isStackOverflow = (error: unknown): boolean => (error as Error).name === 'RangeError';

export const endless = (queueName: string): QueueError =>
	invalidInput(
		`The schema of the queue ${quote(queueName)} refers to itself without end, or is too large to follow`,
		'Let each "$ref" that leads back apply to a field or an item, or simplify the schema.',
	);

export const describeField = (steps: string[]): string =>
	steps.length > 0 ? `the field ${quote(steps.join('.'))}` : 'it';

function describe({ instancePath, params, message }: ErrorObject): string {
	const { missingProperty, additionalProperty } = params as Record<string, string | undefined>;
	const steps = instancePath
		.split('/')
		.slice(1)
		.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
	let rule = message;
	if (missingProperty !== undefined) rule = 'is missing';
	if (additionalProperty !== undefined) rule = 'is not allowed';
	return `${describeField(steps.concat(missingProperty ?? additionalProperty ?? []))} ${rule}`;
}
