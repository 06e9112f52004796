/** Something to tell the user: what happened, and what to do about it. */
export class Problem extends Error {
	constructor(
		message: string,
		readonly fix = '',
		readonly code = '',
	) {
		super(message);
	}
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
