import type { VNode } from 'preact';
import type { ImportPreview } from '../../api/contract';
import { formatOfName, SEPARATOR_LABELS, type Fate } from '../../import/words';
import { SelectField, TextField, type Bound } from '../ui/fields';
import type { Settings } from './settings';

const ENCODINGS = Object.entries({
	'utf-8': 'Unicode (UTF-8)',
	'utf-16le': 'Unicode (UTF-16)',
	'windows-1252': 'Western (Windows)',
	macintosh: 'Western (Mac)',
	cp850: 'Western (DOS)',
	'windows-1250': 'Central European',
	'windows-1257': 'Baltic',
	'windows-1251': 'Cyrillic',
	'windows-1253': 'Greek',
	'windows-1254': 'Turkish',
	'windows-1255': 'Hebrew',
	'windows-1256': 'Arabic',
	'windows-874': 'Thai',
	shift_jis: 'Japanese (Shift JIS)',
	gb18030: 'Chinese, simplified',
	big5: 'Chinese, traditional',
	'euc-kr': 'Korean',
});

/** It stays on show when a file cannot be read, since another setting may be the cure. */
export function FileLayout(
	props: Bound<Settings> & { preview?: ImportPreview; fileName: string },
): VNode | null {
	const { preview, fileName, value: settings, onChange } = props;
	const format = formatOfName(fileName);
	if (format !== 'csv' && format !== 'xlsx') return null;
	const change = (changes: Settings): void => onChange({ ...settings, ...changes });

	const rowField = (
		name: 'headerRow' | 'firstRow' | 'lastRow',
		label: string,
		placeholder: string,
		hint?: string,
	): VNode => (
		<TextField
			{...{ label, placeholder, hint }}
			type="number"
			min={0}
			value={String(settings[name] ?? '')}
			// A first row was chosen for the header that there was.
			onChange={(row) =>
				change({ ...(name === 'headerRow' && { firstRow: undefined }), [name]: row || undefined })
			}
		/>
	);
	const inclusionField = (
		name: 'hiddenRows' | 'subtotals' | 'headings' | 'repeatedHeaders',
		label: string,
		applies: boolean,
		unset = 'Ask me',
	): VNode | false =>
		(applies || settings[name] !== undefined) && (
			<SelectField
				label={label}
				value={settings[name] ?? ''}
				choices={[
					['', unset],
					['include', 'Add them'],
					['omit', 'Leave them out'],
				]}
				onChange={(choice) => change({ [name]: choice || undefined })}
			/>
		);
	const has = (wanted: Fate): boolean => !!preview?.fates.some(({ fate }) => fate === wanted);
	const foundSeparator = !settings.separator && SEPARATOR_LABELS[preview?.separator ?? ''];

	return (
		<div class="fields layout">
			{preview && preview.sheets.length > 1 && (
				<SelectField
					label="Sheet"
					value={settings.sheet ?? preview.sheet ?? ''}
					choices={preview.sheets.map((sheet) => [sheet, sheet] as const)}
					onChange={(sheet) => onChange({ sheet })}
				/>
			)}
			{format === 'csv' && (
				<>
					<SelectField
						label="Encoding"
						value={settings.encoding ?? 'utf-8'}
						choices={ENCODINGS}
						onChange={(encoding) => change({ encoding })}
					/>
					<SelectField
						label="Separator"
						value={settings.separator ?? ''}
						choices={[
							['', foundSeparator ? `Found: ${foundSeparator}` : 'Find it for me'],
							...Object.entries(SEPARATOR_LABELS),
						]}
						onChange={(separator) => change({ separator: separator || undefined })}
					/>
				</>
			)}
			{rowField(
				'headerRow',
				'Header row',
				preview && settings.headerRow === undefined
					? `Found: ${preview.headerRow ?? 'none'}`
					: 'Find it for me',
				'0 if there is none.',
			)}
			{rowField('firstRow', 'First row', 'After the header')}
			{rowField('lastRow', 'Last row', 'To the end')}
			{inclusionField('hiddenRows', 'Hidden rows', format === 'xlsx')}
			{inclusionField('subtotals', 'Subtotals', has('subtotal'))}
			{inclusionField('headings', 'Headings', has('heading'))}
			{inclusionField(
				'repeatedHeaders',
				'Repeats of the header',
				has('repeatedHeader'),
				'Left out',
			)}
		</div>
	);
}
