import { counted } from '../model/limits';
import { mayBeSecondHeader } from './header';
import type { ImportOptions } from './options';
import { nameOf, type Question } from './question';
import { usedColumns, type Row } from './source';
import { findFooter, findHeadings, findTotals } from './totals';
import type { Fate } from './words';

/** Only a setting leaves a row out. Where one is wanted and not given, it asks. */
export function chooseRows(
	rows: Row[],
	options: ImportOptions,
	fates: Map<Row, Fate>,
	questions: Question[],
): Row[] {
	const columns = usedColumns(rows);
	const totals = findTotals(rows, columns);
	let body = rows;
	const leaveOut = (fate: Fate, isOut: (row: Row) => boolean): void => {
		for (const row of body) if (isOut(row)) fates.set(row, fate);
		body = body.filter((row) => !fates.has(row));
	};

	const { firstRow, lastRow } = options;
	leaveOut('aboveTable', ({ number }) => number < (firstRow ?? 0));
	leaveOut('belowTable', ({ number }) => number > (lastRow ?? Infinity));
	const [first, second] = body;
	if (firstRow === undefined && second && (totals.has(first) || mayBeSecondHeader(body))) {
		const doubt = 'could hold units, names or totals, and not work';
		questions.push(
			addOrNot([first], doubt, { firstRow: first.number }, { firstRow: second.number }),
		);
	}
	const end = lastRow === undefined ? findFooter(body, columns, totals) : body.length;
	if (end < body.length) questions.push(askFooter(body, end));

	// A row that was named as the last is meant, and the first has been asked about.
	const isSubtotal = (row: Row): boolean =>
		totals.has(row) && row !== first && row.number !== lastRow;
	const headings = findHeadings(body, columns);
	const isHeading = (row: Row): boolean =>
		headings.has(row) && !totals.has(row) && row.number !== firstRow && row.number !== lastRow;
	for (const [setting, fate, doubt, applies] of [
		['subtotals', 'subtotal', 'adds up the rows above it', isSubtotal],
		['headings', 'heading', 'could be a heading or a remark, and not work', isHeading],
		['hiddenRows', 'hidden', 'is hidden in the workbook', (row: Row) => row.hidden === true],
	] as const) {
		const found = body.filter(applies);
		if (options[setting] === 'omit') leaveOut(fate, applies);
		else if (!options[setting] && found.length > 0)
			questions.push(addOrNot(found, doubt, { [setting]: 'include' }, { [setting]: 'omit' }));
	}
	return body;
}

function askFooter(body: Row[], end: number): Question {
	const upTo = (position: number): Settings => ({ lastRow: body.at(position)!.number });
	const footer = body.slice(end);
	const question = addOrNot(
		footer,
		'could hold totals or a remark, and not work',
		upTo(-1),
		upTo(end - 1),
	);
	if (footer.length > 1)
		question.choices.push({ label: 'Leave only the last out', settings: upTo(-2) });
	return question;
}

type Settings = Question['choices'][number]['settings'];

function addOrNot(rows: Row[], doubt: string, toAdd: Settings, toLeaveOut: Settings): Question {
	const [row] = rows;
	const them = rows.length === 1 ? `row ${row.number}` : `these ${counted(rows.length, 'row')}`;
	const among = rows.length === 1 ? '' : `, the first of ${counted(rows.length, 'such row')},`;
	return {
		row: row.number,
		text: `Row ${nameOf(row)}${among} ${doubt}`,
		choices: [
			{ label: `Add ${them}`, settings: toAdd },
			{ label: `Leave ${them} out`, settings: toLeaveOut },
		],
	};
}
