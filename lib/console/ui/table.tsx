import type { ComponentChildren, VNode } from 'preact';
import { formatNumber } from '../format';
import { currentRoute, setParams } from '../route';
import { Button } from './button';
import { Check, SelectField } from './fields';
import { Icon } from './icon';
import { Popover } from './popover';

export interface Column<Row> {
	id: string;
	label: string;
	cell: (row: Row) => ComponentChildren;
	/** What the heading shows in place of the label. */
	head?: ComponentChildren;
	kind?: 'number' | 'actions' | 'select' | 'prose';
	/** `always` cannot be hidden; `onRequest` is hidden until chosen. */
	shown?: 'always' | 'onRequest';
}

interface TableProps<Row> {
	label: string;
	columns: Array<Column<Row>>;
	rows: Row[];
	keyOf: (row: Row, index: number) => string;
	/** A click anywhere in the row. The row must also hold a link or button that does the same. */
	onOpen?: (row: Row) => void;
}

export function Table<Row>({ label, columns, rows, keyOf, onOpen }: TableProps<Row>): VNode {
	const openOnClick = (row: Row) => (event: MouseEvent) => {
		const onControl = (event.target as Element).closest('a, button, label, .popover, .select');
		if (!onControl && getSelection()?.isCollapsed !== false) onOpen?.(row);
	};
	return (
		<div class="table-frame" role="group" aria-label={label} tabIndex={0}>
			<table aria-label={label}>
				<thead>
					<tr>
						{columns.map(({ id, label: text, head, kind }) => (
							<th key={id} scope="col" class={kind}>
								{head ?? <span class={kind === 'actions' ? 'unseen' : ''}>{text}</span>}
							</th>
						))}
					</tr>
				</thead>
				<tbody>
					{rows.map((row, index) => (
						<tr
							key={keyOf(row, index)}
							class={onOpen && 'opens'}
							onClick={onOpen && openOnClick(row)}
						>
							{columns.map(({ id, cell, kind }) => (
								<td key={id} class={kind}>
									{cell(row)}
								</td>
							))}
						</tr>
					))}
				</tbody>
			</table>
		</div>
	);
}

/** The address keeps the columns that differ from the usual, under `param`. */
const flippedColumns = (param: string): string[] => currentRoute().params[param]?.split('.') ?? [];

export function chosenColumns<Row>(columns: Array<Column<Row>>, param: string): Array<Column<Row>> {
	const flipped = flippedColumns(param);
	return columns.filter(
		({ id, shown }) => shown === 'always' || (shown === 'onRequest') === flipped.includes(id),
	);
}

export function ColumnChooser<Row>(props: { columns: Array<Column<Row>>; param: string }): VNode {
	const { columns, param } = props;
	const chosen = chosenColumns(columns, param);
	const flip = (id: string): void => {
		const flipped = new Set(flippedColumns(param));
		if (!flipped.delete(id)) flipped.add(id);
		setParams({ [param]: [...flipped].join('.') });
	};
	return (
		<Popover
			class="button"
			trigger={
				<>
					<Icon name="columns" />
					Columns
				</>
			}
		>
			<fieldset class="check-column">
				<legend>Columns to show</legend>
				{columns.map((column) => (
					<Check
						key={column.id}
						label={column.label}
						value={chosen.includes(column)}
						disabled={column.shown === 'always'}
						onChange={() => flip(column.id)}
					/>
				))}
			</fieldset>
		</Popover>
	);
}

const PAGE_SIZES = ['10', '25', '50', '100'];

export interface Paging {
	/** From 0. */
	page: number;
	size: number;
}

/** The page that the address asks for, or the last one when `total` has fewer. */
export function currentPaging(total = Infinity): Paging {
	const { page, size = '' } = currentRoute().params;
	const rows = PAGE_SIZES.includes(size) ? Number(size) : 25;
	const asked = Math.min(Number.parseInt(page ?? '', 10) || 1, Math.ceil(total / rows));
	return { page: Math.max(asked, 1) - 1, size: rows };
}

export const pageOf = <Row,>(rows: Row[], { page, size }: Paging): Row[] =>
	rows.slice(page * size, (page + 1) * size);

/** Without a `total`, `more` says whether a next page may exist. */
export function Pager(props: Paging & { shown: number; total?: number; more?: boolean }): VNode {
	const { page, size, shown, total } = props;
	const lastPage = total === undefined ? undefined : Math.max(Math.ceil(total / size) - 1, 0);
	const turnTo = (next: number) => () =>
		setParams({ page: next > 0 ? String(next + 1) : undefined });
	const more = lastPage === undefined ? props.more : page < lastPage;
	return (
		<div class="pager">
			<span>
				{shown > 0 && `${formatNumber(page * size + 1)}–${formatNumber(page * size + shown)}`}
				{shown > 0 && total !== undefined && ` of ${formatNumber(total)}`}
			</span>
			<SelectField
				bare
				label="Rows per page"
				value={String(size)}
				choices={PAGE_SIZES.map((rows) => [rows, `${rows} per page`])}
				onChange={(rows) => setParams({ size: rows, page: undefined })}
			/>
			<Button disabled={page === 0} label="First page" onClick={turnTo(0)}>
				First
			</Button>
			<Button icon="left" label="Previous page" disabled={page === 0} onClick={turnTo(page - 1)} />
			<Button icon="right" label="Next page" disabled={!more} onClick={turnTo(page + 1)} />
			{lastPage !== undefined && (
				<Button disabled={!more} label="Last page" onClick={turnTo(lastPage)}>
					Last
				</Button>
			)}
		</div>
	);
}
