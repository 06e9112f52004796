import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { ImportPreview, ImportQuery } from '../../api/contract';
import { formatNumber, plural } from '../format';
import { Check, Field, SelectField, type Bound } from '../ui/fields';
import { Note } from '../ui/states';
import { Table, type Column } from '../ui/table';
import { Clipped } from '../ui/text';

const MAIN_FIELDS = [
	['reference', 'Reference'],
	['priority', 'Priority'],
	['tags', 'Tags'],
] as const;
const FURTHER_FIELDS = [
	['group', 'Group'],
	['notBefore', 'Not before'],
	['dueBy', 'Due by'],
	['expiresAt', 'Expires at'],
] as const;
const ENCODINGS = [
	['utf-8', 'UTF-8'],
	['windows-1252', 'Western (Windows-1252)'],
	['windows-1251', 'Cyrillic (Windows-1251)'],
	['utf-16le', 'Unicode text (UTF-16)'],
] as const;
const PREVIEW_ROWS = 5;

type Target = (typeof MAIN_FIELDS)[number] | (typeof FURTHER_FIELDS)[number];
export type Mapping = Pick<ImportQuery, Target[0] | 'omit'>;
export type Layout = Pick<ImportQuery, 'sheet' | 'headerRow' | 'encoding'>;

/** It stays on show when a file cannot be read, since another sheet or row may be the cure. */
export function FileLayout(props: {
	layout: Layout;
	preview?: ImportPreview;
	onChange: (layout: Layout) => void;
}): VNode | null {
	const { layout, onChange } = props;
	const lastGood = useRef<ImportPreview | undefined>(undefined);
	const preview = (lastGood.current = props.preview ?? lastGood.current);
	if (preview?.format === 'json' || preview?.format === 'jsonl') return null;
	return (
		<div class="fields thirds">
			{preview && preview.sheets.length > 1 && (
				<SelectField
					label="Sheet"
					value={layout.sheet ?? preview.sheet ?? ''}
					choices={preview.sheets.map((sheet) => [sheet, sheet] as const)}
					onChange={(sheet) => onChange({ sheet })}
				/>
			)}
			<Field label="Row with the column names" hint="0 if the file has none.">
				{(ids) => (
					<input
						{...ids}
						type="number"
						min={0}
						value={layout.headerRow ?? ''}
						placeholder={
							props.preview && layout.headerRow === undefined
								? `Found: ${props.preview.headerRow ?? 'none'}`
								: 'Find it for me'
						}
						onInput={({ currentTarget: { value } }) =>
							onChange({ ...layout, headerRow: value === '' ? undefined : Number(value) })
						}
					/>
				)}
			</Field>
			{preview?.format !== 'xlsx' && (
				<SelectField
					label="Encoding"
					value={layout.encoding ?? 'utf-8'}
					choices={ENCODINGS}
					onChange={(encoding) => onChange({ ...layout, encoding })}
				/>
			)}
		</div>
	);
}

export function FileMapping({
	preview,
	value,
	onChange,
}: Bound<Mapping> & { preview: ImportPreview }): VNode {
	const { omit = [] } = value;
	const rows = preview.rows.slice(0, PREVIEW_ROWS);

	const picker = ([field, label]: Target): VNode => (
		<SelectField
			key={field}
			label={label}
			value={value[field] ?? ''}
			choices={[['', 'No column'], ...preview.columns.map((name) => [name, name] as const)]}
			onChange={(column) => onChange({ ...value, [field]: column || undefined })}
		/>
	);

	type Row = ImportPreview['rows'][number];
	const columns = preview.columns.map((name, index): Column<Row> => ({
		id: `column ${index}`,
		label: name,
		head: (
			<Check
				label={name}
				value={!omit.includes(name)}
				onChange={(kept) =>
					onChange({
						...value,
						omit: kept ? omit.filter((each) => each !== name) : [...omit, name],
					})
				}
			/>
		),
		cell: ({ cells }) => (
			<span class={omit.includes(name) ? 'omitted' : ''}>
				<Clipped text={cells[index]} />
			</span>
		),
	}));
	if (columns.length === 0) {
		columns.push({
			id: 'value',
			label: 'Value',
			cell: (row) => <Clipped text={JSON.stringify(row.value)} />,
		});
	}

	return (
		<>
			{preview.notes.length > 0 && <Note>{preview.notes.join(' ')}</Note>}
			<div class="field compact">
				<p class="hint">
					{rows.length < preview.total && `The first ${formatNumber(rows.length)} of `}
					{plural(preview.total, 'row')}. Ticked columns go into each resource's value.
				</p>
				<Table
					label="Preview"
					columns={[
						{ id: 'row', label: 'Row', cell: ({ row }) => <span class="muted">{row}</span> },
						...columns,
					]}
					rows={rows}
					keyOf={(_, index) => String(index)}
				/>
			</div>
			{preview.columns.length > 0 && (
				<>
					<div class="field">
						<div class="fields">{MAIN_FIELDS.map(picker)}</div>
						<p class="hint">
							A reference, such as an invoice number, keeps work from being added twice: of rows
							that share one, only the first is added.
						</p>
					</div>
					<details>
						<summary>Group and dates</summary>
						<div class="fields">{FURTHER_FIELDS.map(picker)}</div>
					</details>
				</>
			)}
		</>
	);
}
