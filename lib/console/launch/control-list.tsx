import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { call } from '../api';
import { wordsOf } from '../format';
import { useMay, useOwnQueues } from '../session';
import { Button } from '../ui/button';
import { FormDialog } from '../ui/dialog';
import { TextField } from '../ui/fields';
import type { IconName } from '../ui/icon';
import { Empty, WhenLoaded } from '../ui/states';
import { Table, type Column } from '../ui/table';
import { Clipped } from '../ui/text';
import { reportDone } from '../ui/toast';
import { useLoad } from '../use-load';

type Name = { value: string; onChange: (value: string) => void };

export interface EditorProps<Item> {
	/** Left out for a new one. */
	item?: Item;
	/** Puts the fields in a dialog, after the name. */
	frame: (form: { name: Name; dirty: boolean; save: () => Promise<void> }, fields: VNode) => VNode;
}

interface Props<Item> {
	kind: 'pool' | 'flag' | 'blackout';
	icon: IconName;
	about: string;
	example: string;
	addLabel: string;
	removeLabel: string;
	removalEffect: string;
	load: (signal: AbortSignal) => Promise<Item[]>;
	columns: Array<Column<Item>>;
	Editor: (props: EditorProps<Item>) => VNode;
}

/** The list of pools, flags or blackouts, with its buttons. */
export function ControlList<Item extends { name: string }>(props: Props<Item>): VNode {
	const { kind, icon, about, addLabel, removeLabel, Editor } = props;
	const loaded = useLoad(props.load);
	const limited = useOwnQueues() !== null;
	const mayChange = useMay('manage') && !limited;
	const [dialog, setDialog] = useState<VNode>();
	const close = (): void => setDialog(undefined);

	function edit(item?: Item): void {
		const title = item ? `Edit the ${kind}` : addLabel.replace(' ', ' a ');
		const frame: EditorProps<Item>['frame'] = ({ name, dirty, save }, fields) => (
			<FormDialog title={title} submitLabel="Save" dirty={dirty} onSubmit={save} onClose={close}>
				<TextField
					required
					label="Name"
					placeholder={`e.g. ${props.example}`}
					disabled={!!item}
					{...name}
				/>
				{fields}
			</FormDialog>
		);
		setDialog(<Editor item={item} frame={frame} />);
	}
	function remove({ name }: Item): void {
		const submit = (): Promise<void> =>
			call(`${kind}s/delete`, { name }).then(({ deleted }) =>
				reportDone(`The ${kind} “${name}” ${deleted ? 'is' : 'was already'} gone.`),
			);
		setDialog(
			<FormDialog
				danger
				title={`${removeLabel} the ${kind} “${name}”?`}
				submitLabel={`${removeLabel} ${kind}`}
				onSubmit={submit}
				onClose={close}
			>
				<p>{props.removalEffect}</p>
			</FormDialog>,
		);
	}

	const columns: Array<Column<Item>> = [
		{
			id: 'name',
			label: 'Name',
			cell: ({ name }) => (
				<strong>
					<Clipped text={name} />
				</strong>
			),
		},
		...props.columns,
	];
	if (mayChange) {
		columns.push({
			id: 'actions',
			label: 'Actions',
			kind: 'actions',
			cell: (item) => (
				<>
					<Button
						kind="quiet"
						icon="settings"
						label={`Edit ${item.name}`}
						onClick={() => edit(item)}
					/>
					<Button
						kind="quiet"
						icon="trash"
						label={`${removeLabel} ${item.name}`}
						onClick={() => remove(item)}
					/>
				</>
			),
		});
	}
	return (
		<>
			<div class="toolbar">
				<p class="muted">{about}</p>
				<span class="push" />
				{mayChange && (
					<Button kind="primary" icon="plus" onClick={() => edit()}>
						{addLabel}
					</Button>
				)}
			</div>
			<WhenLoaded loaded={loaded}>
				{(items) =>
					items.length > 0 ? (
						<Table
							label={`${wordsOf(kind)}s`}
							columns={columns}
							rows={items}
							keyOf={({ name }) => name}
						/>
					) : (
						<Empty icon={icon} title={`No ${kind}s`} />
					)
				}
			</WhenLoaded>
			{dialog}
		</>
	);
}
