// Reads a workbook's XML itself, because SheetJS (@e965/xlsx 0.20.3) fails our tests without a word:
// it rounds whole numbers of over 15 digits, unescapes a formula's text twice, and gives a formula
// that was never calculated as an empty cell. It also unpacks a file whole and outside the heap,
// where a thread's limit on memory does not reach.
import { posix } from 'node:path';
import { invalidInput, QueueError, quote } from '../model/errors';
import { builtInFormat, showerFor, showPlain, type ShowNumber } from './cell-formats';
import { toGrid, type Range, type SparseRow } from './sheet-grid';
import { addRow, isFilled, type Grid } from './source';
import { WorkbookParts, type XmlListener } from './workbook-parts';

export interface Sheet extends Grid {
	name: string;
	/** Of all the sheets. */
	names: string[];
}

interface Workbook {
	parts: WorkbookParts;
	sheets: Array<{ name: string; path: string; hidden: boolean }>;
	strings: string[];
	styles: ShowNumber[];
}

/** Excel's own limit is 255 characters, and about 250 formats. */
const MAX_FORMAT_LENGTH = 255;
const COLUMN_STRETCH = /(?<![!\w$])\$?([A-Z]{1,3})\$?\d+[:+]\$?\1\$?\d/;

const isTrue = (text?: string): boolean => text === '1' || text === 'true';

/** Reads the sheet of that name, or else the first visible table, or else the longest list. */
export async function readSheet(file: Buffer, wanted?: string): Promise<Sheet> {
	try {
		const workbook = await openWorkbook(file);
		const names = workbook.sheets.map(({ name }) => name);
		const choices = workbook.sheets.filter(({ name, hidden }) =>
			wanted ? name.toLowerCase() === wanted.toLowerCase() : !hidden,
		);
		let sheet: Sheet | undefined;
		for (const { name, path } of choices) {
			const grid = await readGrid(workbook, path);
			const { rows } = grid;
			// A cover sheet has lines of text, and not columns.
			const isTable = rows.filter(({ cells }) => cells.filter(isFilled).length > 1).length > 1;
			if (isTable) return { name, names, ...grid };
			if (!sheet || rows.length > sheet.rows.length) sheet = { name, names, ...grid };
		}
		if (sheet) return sheet;
		throw invalidInput(
			wanted ? `The workbook has no sheet ${quote(wanted)}` : 'The workbook has no visible sheet',
			`Choose one of these: ${names.slice(0, 20).map(quote).join(', ')}.`,
		);
	} catch (error) {
		if (error instanceof QueueError) throw error;
		throw invalidInput(
			'The file cannot be read as an xlsx workbook',
			'It may be damaged, have a password or be an old .xls file. Save it again as .xlsx or as CSV.',
		);
	}
}

async function openWorkbook(file: Buffer): Promise<Workbook> {
	const parts = await WorkbookParts.open(file);
	const [{ path }] = (await readLinks(parts, '')).filter(({ type }) => type === 'officeDocument');
	const links = await readLinks(parts, path);
	const sheetPaths = new Map(
		links.filter(({ type }) => type === 'worksheet').map((link) => [link.id, link.path]),
	);

	const sheets: Workbook['sheets'] = [];
	let from1904 = false;
	await parts.read(path, {
		open(tag, attributes) {
			const { name = '', state = 'visible', date1904 } = attributes;
			if (tag === 'workbookPr' && date1904) from1904 = isTrue(date1904);
			if (tag !== 'sheet') return;
			const id = Object.entries(attributes).find(([key]) => key.endsWith(':id'))?.[1];
			const sheetPath = sheetPaths.get(id);
			if (sheetPath) sheets.push({ name, path: sheetPath, hidden: state !== 'visible' });
		},
	});

	const pathOf = (kind: string): string | undefined =>
		links.find(({ type }) => type === kind)?.path;
	const [stringsPath, stylesPath] = [pathOf('sharedStrings'), pathOf('styles')];
	const strings: string[] = [];
	if (stringsPath)
		await parts.read(
			stringsPath,
			textsOf('si', (text) => strings.push(text)),
		);
	const styles = stylesPath ? await readStyles(parts, stylesPath, from1904) : [];
	return { parts, sheets, strings, styles };
}

/** The parts that a part refers to. The package itself has the empty path. */
async function readLinks(
	parts: WorkbookParts,
	from: string,
): Promise<Array<{ id?: string; type: string; path: string }>> {
	const links: Array<{ id?: string; type: string; path: string }> = [];
	const folder = posix.dirname(from);
	await parts.read(posix.join(folder, '_rels', `${posix.basename(from)}.rels`), {
		open(_, { Id: id, Type: type, Target: target }) {
			if (!type || !target) return;
			const path = posix.resolve('/', folder, target).slice(1);
			links.push({ id, type: posix.basename(type), path });
		},
	});
	return links;
}

async function readStyles(
	parts: WorkbookParts,
	path: string,
	from1904: boolean,
): Promise<ShowNumber[]> {
	const patterns = new Map<string | undefined, string>();
	const showers = new Map<string, ShowNumber>();
	const styles: ShowNumber[] = [];
	let section = '';
	await parts.read(path, {
		open(tag, { numFmtId = '0', formatCode = '' }) {
			if (tag === 'numFmts' || tag === 'cellXfs') section = tag;
			if (section === 'numFmts' && tag === 'numFmt') {
				patterns.set(numFmtId, formatCode.slice(0, MAX_FORMAT_LENGTH));
			} else if (section === 'cellXfs' && tag === 'xf') {
				const pattern = patterns.get(numFmtId) ?? builtInFormat(Number(numFmtId));
				if (!showers.has(pattern)) showers.set(pattern, showerFor(pattern, from1904));
				styles.push(showers.get(pattern)!);
			}
		},
		close(tag) {
			if (tag === section) section = '';
		},
	});
	return styles;
}

/** Gathers the text of each `element`: its value or all its runs, without phonetic guides. */
function textsOf(element: string, onText: (text: string) => void): Required<XmlListener> {
	let [text, inText, inGuide] = ['', false, false];
	return {
		open(tag) {
			if (tag === 'v' || tag === 't') inText = !inGuide;
			else if (tag === 'rPh') inGuide = true;
		},
		text(part) {
			if (inText) text += part;
		},
		close(tag) {
			inText = false;
			if (tag === 'rPh') inGuide = false;
			if (tag !== element) return;
			onText(text.includes('_x') ? unescapeCharacters(text) : text);
			text = '';
		},
	};
}

function unescapeCharacters(text: string): string {
	return text.replace(/_x([\dA-F]{4})_/gi, (_, code: string) =>
		String.fromCharCode(Number.parseInt(code, 16)),
	);
}

async function readGrid({ parts, strings, styles }: Workbook, path: string): Promise<Grid> {
	const rows: SparseRow[] = [];
	const merged: Range[] = [];
	let row: SparseRow = { number: 0, cells: [], columns: [] };
	let cell: Record<string, string | undefined> = {};
	let [column, hasFormula, inFormula] = [-1, false, false];

	const show = (stored: string): string => {
		if (cell.t === 's') return strings[Number(stored)] ?? '';
		if (cell.t === 'b') return isTrue(stored) ? 'TRUE' : 'FALSE';
		const number = (cell.t ?? 'n') === 'n' ? Number(stored) : NaN;
		// Other programs store whole numbers that are longer than a spreadsheet can keep.
		if (!Number.isFinite(number) || /^-?\d{16,}$/.test(stored)) return stored;
		if (!Number.isInteger(number)) (row.numeric ??= []).push(column);
		return (styles[Number(cell.s ?? 0)] ?? showPlain)(number);
	};
	const texts = textsOf('c', (stored) => {
		if (stored !== '') {
			row.cells.push(show(stored));
			row.columns.push(column);
		} else if (hasFormula && cell.t !== 'str') {
			throw invalidInput(
				`Row ${row.number} has a formula that was never calculated`,
				'Open the file in a spreadsheet program and save it again.',
			);
		}
	});

	await parts.read(path, {
		text(text) {
			const stretch = inFormula && COLUMN_STRETCH.exec(text);
			if (stretch && columnOf(stretch[1]) === column) row.summarizes = true;
			texts.text(text);
		},
		open(tag, attributes) {
			if (tag === 'c') {
				[cell, hasFormula] = [attributes, false];
				column = attributes.r ? columnOf(attributes.r) : column + 1;
			} else if (tag === 'row') {
				row = { number: Number(attributes.r) || row.number + 1, cells: [], columns: [] };
				if (isTrue(attributes.hidden)) row.hidden = true;
				column = -1;
			} else if (tag === 'f') {
				// A shared formula is one that was filled down, so it is part of the table.
				[hasFormula, inFormula] = [true, attributes.t !== 'shared'];
			} else if (tag === 'mergeCell') merged.push(rangeOf(attributes.ref ?? ''));
			else texts.open(tag, attributes);
		},
		close(tag) {
			inFormula = false;
			if (tag === 'row') addRow(rows, row);
			else texts.close(tag);
		},
	});
	return toGrid(rows, merged);
}

function rangeOf(address: string): Range {
	const [from, to = from] = address.split(':');
	const [top, bottom] = [from, to].map((corner) => Number(corner.replace(/\D/g, '')));
	return { top, bottom, left: columnOf(from), right: columnOf(to) };
}

/** From 0: the cell AB7 is in column 27. */
function columnOf(address: string): number {
	let column = 0;
	for (let position = 0; address.charCodeAt(position) >= 65; position++) {
		column = column * 26 + (address.charCodeAt(position) & 31);
	}
	return column - 1;
}
