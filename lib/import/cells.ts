// Reads one cell as a number, a date or a field, or says in the form's words why it is none.
import { invalidInput, QueueError, quote } from '../model/errors';
import { explainIssue } from '../model/parse';
import { newResourceSchema } from '../model/resource';
import { respell } from './dates';
import { readNumber } from './numbers';
import {
	DATE_ORDERS,
	FIELD_LABELS,
	NUMBER_FORMS,
	type DateOrder,
	type MappedField,
	type NumberForm,
} from './words';

/** Such as #N/A, #NV and #DIV/0!. */
const SPREADSHEET_ERROR = /^#(N\/[A-Z]|NV|[\p{Lu}/0]+\s?[!?])$/u;

export function readNumberCell(text: string, subject: string, form: NumberForm): number {
	const number = readNumber(text, form);
	if (number !== undefined) return number;
	throw invalidInput(
		`${subject} must be a number like ${NUMBER_FORMS[form]} of at most 15 digits, but it is ${quote(text)}`,
		"Correct the cell, or change the column's type.",
	);
}

export function readDateCell(text: string, subject: string, order?: DateOrder): string {
	const date = respell(text, order);
	if (date !== undefined) return date;
	throw invalidInput(
		`${subject} must be a date${order ? ` with the ${DATE_ORDERS[order]}` : ''}, but it is ${quote(text)}`,
		'Check the order of day and month, or write it as 2030-01-31 or 2030-01-31 17:00. In a spreadsheet, format the cell as a date.',
	);
}

export function readFieldText(field: MappedField, text: string, isFromColumn: boolean): unknown {
	if (isFromColumn && SPREADSHEET_ERROR.test(text)) {
		throw invalidInput(
			`${FIELD_LABELS[field]} is ${quote(text)}, which is the error of a spreadsheet's formula`,
			'Correct the cell, or empty it.',
		);
	}
	if (field === 'tags') return text.split(/[,;]/);
	// 12.0 is twelve, but 1.000 may be one or a thousand, so it stays text and is refused.
	const whole = field === 'priority' && /^(\d+)(?:[.,]00?)?$/.exec(text);
	return whole ? Number(whole[1]) : text;
}

/** The content as it will be stored. */
export function checkField(field: MappedField, content: unknown): unknown {
	const { data, error } = newResourceSchema.shape[field].safeParse(content);
	if (!error) return data;
	const [issue] = error.issues;
	const { code, problem, fix } = explainIssue(issue, content);
	const subject = issue.path.length > 0 ? 'A tag' : FIELD_LABELS[field];
	throw new QueueError(code, problem.replace(/^(The input|"\d+")/, subject), fix);
}
