import { strToU8, zipSync } from 'fflate';

/** Text, a number, or the XML of a cell after its address: `{ xml: 't="b"><v>1</v>' }`. */
export type Cell = string | number | null | { xml: string };

export interface WorkbookOptions {
	/** Number formats, or the IDs of built-in ones. The first is style 1. */
	formats?: Array<string | number>;
	from1904?: boolean;
	hidden?: string[];
	hiddenRows?: number[];
	/** Such as A2:A3. */
	merged?: string[];
	/** Parts that replace the written ones. */
	parts?: Record<string, string | Uint8Array>;
}

const MAIN = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main';
const PACKAGE = 'http://schemas.openxmlformats.org/package/2006';
const LINKS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

const escape = (text: string) => text.replace(/[<>&"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

const links = (targets: string[][]) =>
	`<Relationships xmlns="${PACKAGE}/relationships">${targets
		.map(
			([type, target], id) =>
				`<Relationship Id="r${id}" Type="${LINKS}/${type}" Target="${target}"/>`,
		)
		.join('')}</Relationships>`;

const columnName = (column: number): string =>
	(column < 26 ? '' : columnName(Math.floor(column / 26) - 1)) +
	String.fromCharCode(65 + (column % 26));

export const styled = (value: number, style: number): Cell => ({
	xml: `s="${style}"><v>${value}</v>`,
});

export function writeWorkbook(sheets: Record<string, Cell[][]>, options: WorkbookOptions = {}) {
	const { formats = [], from1904 = false, hidden = [], hiddenRows = [], merged = [] } = options;
	const strings = new Map<string, number>();
	const cellXml = (cell: Cell, column: number, row: number) => {
		if (cell === null || cell === '') return '';
		const start = `<c r="${columnName(column)}${row}"`;
		if (typeof cell === 'number') return `${start}><v>${cell}</v></c>`;
		if (typeof cell === 'object') return `${start} ${cell.xml}</c>`;
		if (!strings.has(cell)) strings.set(cell, strings.size);
		return `${start} t="s"><v>${strings.get(cell)}</v></c>`;
	};
	const rowXml = (cells: Cell[], index: number) =>
		`<row r="${index + 1}" hidden="${hiddenRows.includes(index + 1)}">${cells.map((cell, column) => cellXml(cell, column, index + 1)).join('')}</row>`;

	const merges = merged.map((range) => `<mergeCell ref="${range}"/>`);
	const names = Object.keys(sheets);
	const parts: Record<string, string | Uint8Array> = {};
	names.forEach((name, index) => {
		parts[`xl/worksheets/sheet${index + 1}.xml`] =
			`<worksheet xmlns="${MAIN}"><sheetData>${sheets[name].map(rowXml).join('')}</sheetData><mergeCells>${merges.join('')}</mergeCells></worksheet>`;
	});
	const sheetTags = names.map(
		(name, index) =>
			`<sheet name="${escape(name)}" sheetId="${index + 1}" r:id="r${index}"${hidden.includes(name) ? ' state="hidden"' : ''}/>`,
	);
	const customFormats = formats.map((format, index) =>
		typeof format === 'string'
			? `<numFmt numFmtId="${164 + index}" formatCode="${escape(format)}"/>`
			: '',
	);
	const styles = formats.map(
		(format, index) => `<xf numFmtId="${typeof format === 'string' ? 164 + index : format}"/>`,
	);
	Object.assign(parts, {
		'[Content_Types].xml': `<Types xmlns="${PACKAGE}/content-types"><Override PartName="/xl/workbook.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"/></Types>`,
		'_rels/.rels': links([['officeDocument', 'xl/workbook.xml']]),
		'xl/_rels/workbook.xml.rels': links([
			...names.map((_, index) => ['worksheet', `worksheets/sheet${index + 1}.xml`]),
			['sharedStrings', '/xl/sharedStrings.xml'],
			['styles', 'styles.xml'],
		]),
		'xl/workbook.xml': `<workbook xmlns="${MAIN}" xmlns:r="${LINKS}"><workbookPr date1904="${Number(from1904)}"/><sheets>${sheetTags.join('')}</sheets></workbook>`,
		'xl/sharedStrings.xml': `<sst xmlns="${MAIN}">${[...strings.keys()].map((text) => `<si><t>${escape(text)}</t></si>`).join('')}</sst>`,
		'xl/styles.xml': `<styleSheet xmlns="${MAIN}"><numFmts>${customFormats.join('')}</numFmts><cellXfs><xf/>${styles.join('')}</cellXfs></styleSheet>`,
		...options.parts,
	});
	const files = Object.entries(parts).map(([path, content]) => [
		path,
		// A copy, because jest gives each test file a Uint8Array of its own.
		new Uint8Array(typeof content === 'string' ? strToU8(content) : content),
	]);
	return Buffer.from(zipSync(Object.fromEntries(files), { level: 1 }));
}
