import type { ErrorObject } from 'ajv';
import { invalidInput, messageOf, type QueueError, quote } from './errors';

/** Throws when the value, as stored JSON text, does not match. */
export type ValueCheck = (json: string) => void;

export async function compileValueSchema(
	schema: Record<string, unknown>,
	queueName: string,
): Promise<ValueCheck> {
	const { $schema: draft, ...rules } = schema;
	const { default: Ajv } = /20(19|20)/.test(String(draft))
		? await import('ajv/dist/2020.js')
		: await import('ajv');
	const { default: addFormats } = await import('ajv-formats');
	// Unknown keywords are refused: a misspelt rule would otherwise let every value through.
	const ajv = new Ajv({ strict: false, strictSchema: true, logger: false, ownProperties: true });
	addFormats(ajv);
	try {
		if ('$async' in rules) throw new Error('"$async" is not supported');
		const validate = ajv.compile(rules);
		return (json) => {
			if (!validate(JSON.parse(json))) throw mismatch(validate.errors![0], queueName);
		};
	} catch (error) {
		throw invalidInput(
			`The schema is not a valid JSON Schema (${messageOf(error)})`,
			'Correct it and save it again.',
		);
	}
}

function mismatch({ instancePath, params, message }: ErrorObject, queueName: string): QueueError {
	const { missingProperty, additionalProperty, allowedValues } = params as {
		missingProperty?: string;
		additionalProperty?: string;
		allowedValues?: unknown[];
	};
	const steps = instancePath
		.split('/')
		.slice(1)
		.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
	const path = steps.concat(missingProperty ?? additionalProperty ?? []).join('.');
	let rule = message;
	if (missingProperty !== undefined) rule = 'is missing';
	if (additionalProperty !== undefined) rule = 'is not allowed';
	if (allowedValues) rule = `must be one of ${JSON.stringify(allowedValues.slice(0, 20))}`;
	return invalidInput(
		`The value does not match the schema of the queue ${quote(queueName)}: ${path ? `the field ${quote(path)}` : 'it'} ${rule}`,
		"Correct the value, or change the queue's schema.",
	);
}
