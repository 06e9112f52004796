import type { VNode } from 'preact';
import type { ImportPreview } from '../../api/contract';
import {
	DATE_ORDERS,
	FATE_LABELS,
	FIELD_LABELS,
	MAPPED_FIELDS,
	NUMBER_FORMS,
	type Fate,
} from '../../import/words';
import { formatMoment } from '../format';
import { Check, SelectField, type Bound, type Choices } from '../ui/fields';
import { Table, type Column } from '../ui/table';
import { Badge, Clipped } from '../ui/text';
import { typedColumn, type Settings } from './settings';

type Row = ImportPreview['excerpt'][number];

const TYPES: Choices<string> = [
	['', 'As typed'],
	...Object.entries(NUMBER_FORMS).map(([type, form]) => [type, `Number: ${form}`] as const),
	...Object.entries(DATE_ORDERS).map(([type, order]) => [type, `Date: ${order}`] as const),
];
const DATE_FIELDS = ['notBefore', 'dueBy', 'expiresAt'];
const STORED: Fate[] = ['added', 'replaced'];

export const plannedFate = (fate: Fate): string =>
	({ ...FATE_LABELS, added: 'To add', replaced: 'To replace an earlier row' })[fate];

/** Some rows of each fate, as they will be stored, under each column's own settings. */
export function FileRows(props: Bound<Settings> & { preview: ImportPreview }): VNode {
	const { preview, value: settings, onChange } = props;
	const { omit = [], type = [] } = settings;

	const head = (name: string): VNode => (
		<div class="lines">
			<Check
				label={name}
				value={!omit.includes(name)}
				onChange={(kept) =>
					onChange({
						...settings,
						omit: kept ? omit.filter((each) => each !== name) : [...omit, name],
					})
				}
			/>
			<SelectField
				bare
				label={`Type of ${name}`}
				value={type.find((each) => typedColumn(each) === name)?.slice(name.length + 1) ?? ''}
				choices={TYPES}
				onChange={(chosen) => {
					const others = type.filter((each) => typedColumn(each) !== name);
					onChange({ ...settings, type: chosen ? [...others, `${name}:${chosen}`] : others });
				}}
			/>
		</div>
	);
	const cells = preview.columns.map((name, index): Column<Row> => ({
		id: `column ${index}`,
		label: name,
		head: head(name),
		cell: (row) => (
			<span class={omit.includes(name) || !STORED.includes(row.fate) ? 'omitted' : ''}>
				<Clipped text={row.cells[index]} />
			</span>
		),
	}));
	const value: Column<Row> = {
		id: 'value',
		label: 'Value',
		cell: (row) => <Clipped text={JSON.stringify(row.value)} />,
	};
	// The other fields are their cells' text.
	const dates = MAPPED_FIELDS.filter(
		(field) => DATE_FIELDS.includes(field) && preview.excerpt.some((row) => row.fields?.[field]),
	).map((field): Column<Row> => ({
		id: field,
		label: FIELD_LABELS[field],
		cell: ({ fields }) => !!fields?.[field] && formatMoment(fields[field] as number),
	}));

	return (
		<Table
			label="Preview"
			columns={[
				{ id: 'row', label: 'Row', cell: ({ row }) => <span class="muted">{row}</span> },
				{
					id: 'fate',
					label: 'What happens',
					cell: ({ row, fate }) =>
						row === preview.question?.row ? (
							<Badge tone="warning">In doubt</Badge>
						) : (
							<Badge tone={STORED.includes(fate) ? 'good' : 'neutral'}>{plannedFate(fate)}</Badge>
						),
				},
				...dates,
				...(cells.length > 0 ? cells : [value]),
			]}
			rows={preview.excerpt}
			keyOf={({ row }) => String(row)}
		/>
	);
}
