import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { KeyInfo, Role } from '../../api/contract';
import { call } from '../api';
import { wordsOf } from '../format';
import { Problem } from '../problem';
import { Button } from '../ui/button';
import { CopyBox } from '../ui/copy-box';
import { Dialog, FormDialog } from '../ui/dialog';
import { Check, CheckList, SelectField, TextField, useForm } from '../ui/fields';
import { Empty, Note, WhenLoaded } from '../ui/states';
import { Table, type Column } from '../ui/table';
import { Badge, Clipped, PageHead, Time } from '../ui/text';
import { reportDone } from '../ui/toast';
import { notLive, refreshAll, useLoad } from '../use-load';

const ROLES: Record<Role, string> = {
	viewer: 'Sees queues, resources and charts, and changes nothing.',
	producer: 'Adds resources, and sees none.',
	worker: 'Adds, takes and closes resources through the API. For robots.',
	reviewer: 'Sees and decides what waits for a review, and nothing else.',
	manager: 'Sees and changes everything except access keys.',
};

export function KeysPage(): VNode {
	const loaded = useLoad((signal) => call('keys/list', {}, signal));
	const [creating, setCreating] = useState(false);
	const [secret, setSecret] = useState<string>();
	const [revoking, setRevoking] = useState<KeyInfo>();

	const columns: Array<Column<KeyInfo>> = [
		{
			id: 'name',
			label: 'Name',
			cell: ({ name }) => (
				<strong>
					<Clipped text={name} />
				</strong>
			),
		},
		{ id: 'role', label: 'Role', cell: ({ role }) => <Badge>{wordsOf(role)}</Badge> },
		{
			id: 'queues',
			label: 'Queues',
			kind: 'prose',
			cell: (key) => key.queues?.join(', ') ?? 'All queues',
		},
		{ id: 'created', label: 'Created', cell: (key) => <Time at={key.createdAt} /> },
		{
			id: 'used',
			label: 'Last used',
			cell: (key) => (key.lastUsedAt ? <Time at={key.lastUsedAt} /> : 'Never'),
		},
		{
			id: 'actions',
			label: 'Actions',
			kind: 'actions',
			cell: (key) => (
				<Button label={`Revoke ${key.name}`} onClick={() => setRevoking(key)}>
					Revoke
				</Button>
			),
		},
	];
	return (
		<>
			<PageHead
				title="Access keys"
				about="A key lets a colleague sign in here, or another system use the API."
			>
				<Button kind="primary" icon="plus" onClick={() => setCreating(true)}>
					Create key
				</Button>
			</PageHead>
			<WhenLoaded loaded={loaded}>
				{({ keys }) =>
					keys.length > 0 ? (
						<Table label="Access keys" columns={columns} rows={keys} keyOf={({ id }) => id} />
					) : (
						<Empty icon="key" title="No keys yet">
							Give each person and system a key of their own. The audit log then shows who did what,
							and you can revoke one key without disturbing the rest.
						</Empty>
					)
				}
			</WhenLoaded>
			{creating && <CreateKey onCreated={setSecret} onClose={() => setCreating(false)} />}
			{secret && !creating && (
				<Dialog title="Your new key" closeLabel="Done" onClose={() => setSecret(undefined)}>
					<Note tone="warning">Copy it now. It cannot be shown again.</Note>
					<CopyBox label="Key" rows={2} text={secret} />
				</Dialog>
			)}
			{revoking && (
				<FormDialog
					danger
					title={`Revoke “${revoking.name}”?`}
					submitLabel="Revoke key"
					onClose={() => setRevoking(undefined)}
					onSubmit={() =>
						call('keys/revoke', { id: revoking.id }).then(({ revoked }) =>
							reportDone(revoked ? 'Key revoked.' : 'The key had already been revoked.'),
						)
					}
				>
					<p>Whoever uses this key loses access at once. This cannot be undone.</p>
				</FormDialog>
			)}
		</>
	);
}

function CreateKey(props: { onCreated: (secret: string) => void; onClose: () => void }): VNode {
	const all = useLoad((signal) => call('queues/list', {}, signal), [], notLive);
	const form = useForm({
		name: '',
		role: 'viewer' as Role,
		limited: false,
		queues: [] as string[],
	});
	const { name, role, limited, queues } = form.values;

	async function create(): Promise<void> {
		if (limited && queues.length === 0) {
			throw new Problem('No queue is ticked', 'Tick at least one, or turn the limit off.');
		}
		props.onCreated(
			(await call('keys/create', { name, role, queues: limited ? queues : null })).secret,
		);
		refreshAll();
	}
	return (
		<FormDialog
			title="Create a key"
			submitLabel="Create key"
			dirty={form.dirty}
			onSubmit={create}
			onClose={props.onClose}
		>
			<TextField
				required
				label="Name"
				placeholder="e.g. Accounts team"
				hint="The audit log shows this name."
				{...form.bind('name')}
			/>
			<SelectField
				label="Role"
				hint={ROLES[role]}
				choices={(Object.keys(ROLES) as Role[]).map((each) => [each, wordsOf(each)] as const)}
				{...form.bind('role')}
			/>
			<Check asSwitch label="Limit to some queues" {...form.bind('limited')} />
			{limited && (
				<WhenLoaded loaded={all}>
					{(list) => (
						<CheckList
							label="Queues"
							choices={list.queues.map((queue) => [queue.name, queue.name] as const)}
							{...form.bind('queues')}
						/>
					)}
				</WhenLoaded>
			)}
		</FormDialog>
	);
}
