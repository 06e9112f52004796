// Ajv compares each item with every other, or with each allowed value. These look them up.
import type { FuncKeywordDefinition } from 'ajv';
import type { DataValidateFunction } from 'ajv/dist/types';
import { isRecord } from './json';

/** The same text for equal JSON, whatever the order of its fields. */
function canonical(json: unknown): string {
	if (Array.isArray(json)) return `[${json.map(canonical).join()}]`;
	if (!isRecord(json)) return JSON.stringify(json);
	const fields = Object.keys(json).sort();
	return `{${fields.map((field) => `${JSON.stringify(field)}:${canonical(json[field])}`).join()}}`;
}

/** `complain` gives the rule that the data breaks, if any. */
function rule<Data>(complain: (data: Data) => string | undefined): DataValidateFunction {
	const validate: DataValidateFunction = (data: Data) => {
		const message = complain(data);
		if (message) validate.errors = [{ message, params: {} }];
		return !message;
	};
	return validate;
}

export const LINEAR_KEYWORDS: Array<FuncKeywordDefinition & { keyword: string }> = [
	{
		keyword: 'uniqueItems',
		type: 'array',
		schemaType: 'boolean',
		compile: (wanted: boolean) =>
			rule((items: unknown[]) => {
				if (!wanted) return undefined;
				const positions = new Map<string, number>();
				for (const [position, text] of items.map(canonical).entries()) {
					if (positions.has(text))
						return `must not have duplicates (items ${positions.get(text)} and ${position} are the same)`;
					positions.set(text, position);
				}
				return undefined;
			}),
	},
	{
		keyword: 'enum',
		schemaType: 'array',
		before: 'not',
		compile(allowed: unknown[]): DataValidateFunction {
			if (allowed.length === 0) throw new Error('"enum" must list at least one value');
			const texts = new Set(allowed.map(canonical));
			const message = `must be one of ${JSON.stringify(allowed.slice(0, 20))}`;
			return rule((data) => (texts.has(canonical(data)) ? undefined : message));
		},
	},
];
