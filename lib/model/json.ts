import { invalidInput, limitExceeded, type QueueError } from './errors';
import { formatMiB, LIMITS } from './limits';

type Subject = 'value' | 'result' | 'schema';

/** The stored text of a value or result. Refuses what JSON would not give back as it was given. */
export function encodeJson(input: unknown, subject: Subject): string {
	leastSize(input, 0, LIMITS.valueBytes, subject);
	const text = JSON.stringify(input) as string | undefined;
	if (text === undefined) {
		throw invalidInput(`The ${subject} is missing`, 'Give any JSON, even null.');
	}
	// A UTF-16 unit is at most three bytes, so short texts need no counting.
	if (text.length * 3 > LIMITS.valueBytes && Buffer.byteLength(text) > LIMITS.valueBytes) {
		throw tooLarge(subject);
	}
	return text;
}

/** A lower bound on the encoded size, so that a huge or endless input is refused early. */
function leastSize(input: unknown, depth: number, room: number, subject: Subject): number {
	if (typeof input === 'string') {
		if (input.length > room) throw tooLarge(subject);
		return input.length + 1;
	}
	if (typeof input === 'bigint' || (typeof input === 'number' && !Number.isFinite(input))) {
		throw notJson(subject, `the number ${String(input)}`);
	}
	if (typeof input !== 'object' || input === null) return input === undefined ? 0 : 1;
	if (input instanceof Map || input instanceof Set) throw notJson(subject, 'a Map or a Set');
	// A Buffer is stored as a list of numbers.
	if (ArrayBuffer.isView(input) && input.byteLength > room) throw tooLarge(subject);
	if (depth >= LIMITS.valueDepth) {
		throw limitExceeded(
			`The ${subject} is nested more than ${LIMITS.valueDepth} levels deep`,
			'Flatten it, and check that it does not contain itself.',
		);
	}
	if (typeof (input as { toJSON?: unknown }).toJSON === 'function') return 1;

	let size = 1;
	if (Array.isArray(input)) {
		size += input.length;
		for (let index = 0; index < input.length && size <= room; index++) {
			size += leastSize(input[index], depth + 1, room - size, subject);
		}
	} else {
		for (const key in input) {
			size += leastSize((input as Record<string, unknown>)[key], depth + 1, room - size, subject);
			if (size > room) break;
		}
	}
	if (size > room) throw tooLarge(subject);
	return size;
}

function tooLarge(subject: Subject): QueueError {
	return limitExceeded(
		`The ${subject} is larger than the limit of ${formatMiB(LIMITS.valueBytes)}`,
		'Keep only the fields that are needed, or attach the data as a file.',
	);
}

function notJson(subject: Subject, what: string): QueueError {
	return invalidInput(
		`The ${subject} holds ${what}, which JSON cannot store`,
		'Turn it into text or a plain list first.',
	);
}

export function isRecord(input: unknown): input is Record<string, unknown> {
	return typeof input === 'object' && input !== null && !Array.isArray(input);
}
