// What the console's form calls things. Messages use the same words.

export const FIELD_LABELS = {
	reference: 'Reference',
	priority: 'Priority',
	tags: 'Tags',
	group: 'Group',
	notBefore: 'Not before',
	dueBy: 'Due by',
	expiresAt: 'Expires at',
};
export type MappedField = keyof typeof FIELD_LABELS;
export const MAPPED_FIELDS = Object.keys(FIELD_LABELS) as MappedField[];

export const FORMATS = ['csv', 'xlsx', 'json', 'jsonl'] as const;
export type Format = (typeof FORMATS)[number];

const ENDINGS: Record<Format, RegExp> = {
	csv: /\.(csv|tsv|txt)$/i,
	xlsx: /\.xls[xm]$/i,
	json: /\.json$/i,
	jsonl: /\.(jsonl|ndjson)$/i,
};
export const formatOfName = (fileName: string): Format | undefined =>
	FORMATS.find((format) => ENDINGS[format].test(fileName));

export const SEPARATOR_LABELS: Record<string, string> = {
	'\t': 'Tab',
	';': 'Semicolon',
	',': 'Comma',
	'|': 'Vertical bar',
	'; ': 'Semicolon and a space',
	', ': 'Comma and a space',
	none: 'None: one column',
};

export const NUMBER_FORMS = { decimalPoint: '1,234.5', decimalComma: '1.234,5' };
export type NumberForm = keyof typeof NUMBER_FORMS;

export const DATE_ORDERS = {
	dayFirst: 'day first',
	monthFirst: 'month first',
	yearFirst: 'year first',
};
export type DateOrder = keyof typeof DATE_ORDERS;

/** What can become of a row. */
export const FATE_LABELS = {
	added: 'Added',
	replaced: 'Replaced a waiting one',
	duplicate: 'Duplicate',
	header: 'Column names',
	aboveTable: 'Above the table',
	belowTable: 'Below the table',
	hidden: 'Hidden',
	subtotal: 'Subtotal',
	heading: 'Heading',
	repeatedHeader: 'Column names again',
	empty: 'Empty',
};
export type Fate = keyof typeof FATE_LABELS;
export const FATES = Object.keys(FATE_LABELS) as Fate[];
