// A schema is a program that a user wrote, and it runs on the thread that all of n8n shares.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { invalidInput, limitExceeded, type QueueError, quote } from './errors';
import {
	compileSchema,
	describeField,
	endless,
	isStackOverflow,
	type JsonSchema,
	type Validator,
} from './schema-compiler';
import { finishesWithin } from './time-limit';

const CHECK_LIMIT_MS = 500;
const COMPILE_LIMIT_MS = 1000;
/** Enough for a slower host than the one that accepted the schema. */
const RECOMPILE_LIMIT_MS = 3 * COMPILE_LIMIT_MS;
/** Values are checked for this long under one time limit, and then other work gets a turn. */
const SLICE_MS = 20;
/** Past this many values that ran out of time, the rest of a list is refused unchecked. */
const MAX_TIMEOUTS = 10;

type Refusal = { index: number; error: QueueError };

/** A queue's schema. It is compiled on first use, so that a faulty one hinders nothing but new values. */
export class ValueCheck {
	private validator: Promise<Validator> | undefined;

	constructor(
		private readonly schema: JsonSchema,
		private readonly queueName: string,
	) {}

	/** Throws when the value, as JSON text, does not match. */
	async one(json: string): Promise<void> {
		for await (const { error } of this.refusals([json])) throw error;
	}

	/** Throws for the first that does not match, naming its position. */
	async all(jsons: string[]): Promise<void> {
		for await (const { index, error } of this.refusals(jsons)) throw error.at(index);
	}

	/** In order. A gap in the list is passed over. */
	async *refusals(jsons: Array<string | undefined>): AsyncGenerator<Refusal> {
		const validator = await this.compiled();
		let next = 0;
		for (let timeouts = 0; next < jsons.length && timeouts < MAX_TIMEOUTS;) {
			if (next > 0) await nextTurn();
			const errors = new Map<number, QueueError>();
			const checkSlice = (): void => {
				const endsAt = performance.now() + SLICE_MS;
				for (; next < jsons.length && performance.now() < endsAt; next++) {
					const error = this.errorOf(validator, jsons[next]);
					if (error) errors.set(next, error);
				}
			};
			const finished = await finishesWithin(CHECK_LIMIT_MS, this.queueName, checkSlice);
			if (!finished && next < jsons.length) {
				errors.set(next, this.tooSlow(validator, jsons[next++]));
				timeouts++;
			}
			for (const [index, error] of errors) yield { index, error };
		}
		for (; next < jsons.length; next++)
			if (jsons[next] !== undefined) yield { index: next, error: this.unchecked() };
	}

	private compiled(): Promise<Validator> {
		this.validator ??= compileSchema(this.schema, this.queueName, RECOMPILE_LIMIT_MS).catch(
			(error: unknown) => {
				// The fault may have been the moment's, but to try again for every caller would be a freeze.
				setTimeout(() => (this.validator = undefined), 10 * RECOMPILE_LIMIT_MS).unref();
				throw error;
			},
		);
		return this.validator;
	}

	private errorOf(validator: Validator, json: string | undefined): QueueError | undefined {
		if (json === undefined) return undefined;
		try {
			const mismatch = validator.mismatchOf(JSON.parse(json));
			if (mismatch === undefined) return undefined;
			return invalidInput(
				`The value does not match the schema of the queue ${quote(this.queueName)}: ${mismatch}`,
				"Correct the value, or change the queue's schema.",
			);
		} catch (error) {
			if (isStackOverflow(error)) return endless(this.queueName);
			throw error;
		}
	}

	private tooSlow(validator: Validator, json = 'null'): QueueError {
		const problem = `The schema of the queue ${quote(this.queueName)} could not check the value within the limit of ${CHECK_LIMIT_MS / 1000} s`;
		const match = validator.takeUnfinishedMatch();
		if (!match) return limitExceeded(problem, 'Simplify the schema, or make the value smaller.');
		const field = describeField(pathTo(match.text, JSON.parse(json)) ?? []);
		return limitExceeded(
			`${problem}: it was still comparing ${field} with the pattern ${quote(match.pattern)}`,
			'Check that the text fits the pattern, or simplify the pattern. A repeat inside a repeat, such as (a+)*, is slow on text that does not fit.',
		);
	}

	private unchecked(): QueueError {
		return limitExceeded(
			`The value was not checked, because the schema of the queue ${quote(this.queueName)} ran out of time on ${MAX_TIMEOUTS} before it`,
			'Simplify the schema, or send this value again without those.',
		);
	}
}

/** Where a text stands in a value, as a field's content or its name. */
function pathTo(text: string, value: unknown): string[] | undefined {
	if (typeof value !== 'object' || value === null) return value === text ? [] : undefined;
	for (const [step, inner] of Object.entries(value)) {
		const rest = step === text ? [] : pathTo(text, inner);
		if (rest) return [step, ...rest];
	}
	return undefined;
}

/** Throws if the schema is invalid, or cannot even come to a verdict on an empty value. */
export async function assertUsableSchema(schema: JsonSchema, queueName: string): Promise<void> {
	const validator = await compileSchema(schema, queueName, COMPILE_LIMIT_MS);
	const tryEmptyValues = (): void => {
		for (const value of [null, true, 0, '', [], {}]) validator.mismatchOf(value);
	};
	try {
		if (await finishesWithin(CHECK_LIMIT_MS, queueName, tryEmptyValues)) return;
	} catch (error) {
		throw isStackOverflow(error) ? endless(queueName) : error;
	}
	throw limitExceeded(
		`The schema of the queue ${quote(queueName)} could not check even an empty value within the limit of ${CHECK_LIMIT_MS / 1000} s`,
		'Simplify it.',
	);
}
