import { invalidInput, messageOf, quote } from '../model/errors';

const LONG_DIGITS = /\d{16}/;
const QUOTE_OR_LONG_INTEGER = /\\.|"|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g;

/** `subject` starts the sentence of an error, such as "Line 3". */
export function readJson(text: string, subject: string): unknown {
	let parsed: unknown;
	try {
		parsed = JSON.parse(text);
	} catch (error) {
		throw invalidInput(
			`${subject} is not valid JSON${placeOf(messageOf(error), text)}`,
			'Look for a missing comma, bracket or double quote, or a comma too many.',
		);
	}
	if (LONG_DIGITS.test(text)) assertKeepsDigits(text, subject);
	return parsed;
}

/** The parser's message has a position, or else an excerpt. */
function placeOf(message: string, text: string): string {
	const position = /at position (\d+)/.exec(message)?.[1];
	const excerpt = /^Unexpected token .*?, (?:\.{3})?"(.*)"(?:\.{3})? is not/s.exec(message)?.[1];
	if (position === undefined) return excerpt ? ` near ${quote(excerpt.replace(/\s+/g, ' '))}` : '';
	const before = text.slice(0, Number(position));
	const column = `character ${before.length - before.lastIndexOf('\n')}`;
	if (!text.includes('\n')) return ` at ${column}`;
	return ` at line ${before.length - before.replaceAll('\n', '').length + 1}, ${column}`;
}

/** JSON.parse rounds a long whole number, such as a card number, without a word. */
function assertKeepsDigits(text: string, subject: string): void {
	let inString = false;
	for (const [token] of text.matchAll(QUOTE_OR_LONG_INTEGER)) {
		if (token === '"') inString = !inString;
		else if (!inString && String(Number(token)) !== token) {
			throw invalidInput(
				`${subject} holds the number ${token.slice(0, 40)}, which is too long to keep exactly`,
				'Put it in double quotes.',
			);
		}
	}
}
