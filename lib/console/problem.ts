import { formatNumber } from './format';

/** How the server refuses a field of a request: its path, the rule, and what was given. */
const ABOUT_FIELD = /^"([\w.]+)" (.*?), but it is (.*)$/s;
const RANGE = /a whole number from ([\d,]+) to ([\d,]+)/;

/** How a form shows a field. */
export interface FieldWords {
	label: string;
	/** How many of the request's units make one of the field's. */
	unit?: number;
	/** The field holds a list, and one entry is at fault. */
	isEntry: boolean;
}

/** Something to tell the user: what happened, and what to do about it. */
export class Problem extends Error {
	constructor(
		message: string,
		readonly fix = '',
		readonly code = '',
	) {
		super(message);
	}

	/** The field of the request that is at fault, such as `retentionMs` or `dates.0`. */
	get path(): string | undefined {
		return ABOUT_FIELD.exec(this.message)?.[1];
	}

	/** The message about that field, as its form would put it. */
	inWordsOf({ label, unit, isEntry }: FieldWords): string {
		const [, , rule, given] = ABOUT_FIELD.exec(this.message) ?? [];
		const shown = unit ? rule.replace(RANGE, (_, min, max) => rangeIn(unit, min, max)) : rule;
		return isEntry
			? `Each entry of “${label}” ${shown}, but one is ${given}`
			: `“${label}” ${shown}`;
	}
}

function rangeIn(unit: number, ...ends: string[]): string {
	const [min, max] = ends.map((end) => Number(end.replaceAll(',', '')) / unit);
	const lowest = min > 0 && min < 0.001 ? 'above 0' : `at least ${formatNumber(min)}`;
	return `${lowest} and at most ${formatNumber(max)}`;
}

export function asProblem(error: unknown): Problem {
	if (error instanceof Problem) return error;
	return new Problem(error instanceof Error ? error.message : String(error));
}

/** Reads JSON that a person typed, and refuses a number that would be saved rounded. */
export function parseTypedJson(text: string, subject: string): unknown {
	const refuseRounded = (_key: string, value: unknown, context?: { source?: string }): unknown => {
		if (typeof value !== 'number') return value;
		const source = context?.source ?? String(value);
		const digits = (number: string): string =>
			number.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '');
		if (Number.isFinite(value) && digits(source) === digits(String(value))) return value;
		throw new Problem(
			`The number ${source} has too many digits to be stored exactly`,
			'Put it in double quotes, so that it is kept as text.',
		);
	};
	try {
		return JSON.parse(text, refuseRounded);
	} catch (error) {
		if (error instanceof Problem) throw error;
		throw new Problem(
			`${subject} is not valid JSON`,
			`Check its commas and brackets, and put text in double quotes. (${asProblem(error).message})`,
		);
	}
}
