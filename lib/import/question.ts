import { z } from 'zod';
import { invalidInput, quote, type QueueError } from '../model/errors';
import { isFilled, type Row } from './source';

/** Where a file has two plausible readings. Until it is answered, a preview shows the first. */
export const questionSchema = z.object({
	row: z.int(),
	text: z.string(),
	choices: z.array(
		z.object({
			label: z.string(),
			settings: z
				.record(z.string(), z.union([z.string(), z.int()]))
				.describe('Add these to the query.'),
		}),
	),
});
export type Question = z.output<typeof questionSchema>;

/** A program cannot be asked, so it is told what to send. */
export function refusalOf({ text, choices }: Question): QueueError {
	const answers = choices.map(({ label, settings }) => {
		const pairs = Object.entries(settings).map(
			([name, value]) => `${name}=${encodeURIComponent(value)}`,
		);
		return `${pairs.join('&')} (${label})`;
	});
	return invalidInput(text, `Send it again with ${answers.join(' or ')}.`);
}

/** A row's number and how it begins, so that a person knows it. */
export function nameOf({ number, cells }: Row): string {
	const text = cells.filter(isFilled).slice(0, 4).join(' | ').replace(/\s+/g, ' ').trim();
	return `${number} (${quote(text.length > 60 ? `${text.slice(0, 60)}…` : text)})`;
}
