import type { VNode } from 'preact';
import { DEFAULTS, LIMITS } from '../../model/limits';
import type { QueueInfo, QueueSettingsInput } from '../../model/queue';
import { call } from '../api';
import { prettyJson } from '../format';
import { parseTypedJson } from '../problem';
import { useStorage } from '../storage';
import { FormDialog } from '../ui/dialog';
import { Check, CodeField, SelectField, TextField, useForm } from '../ui/fields';
import { Note } from '../ui/states';
import { reportDone } from '../ui/toast';
import { notLive, useLoad } from '../use-load';
import { groupChangesOf, groupDraftOf, GroupFields } from './group-settings';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

/** With no `queue`, it creates one. */
export function QueueSettings({
	queue,
	onClose,
}: {
	queue?: QueueInfo;
	onClose: () => void;
}): VNode {
	const all = useLoad((signal) => call('queues/list', {}, signal), [], notLive);
	const archive = useStorage()?.archive;
	const form = useForm({
		name: queue?.name ?? '',
		description: queue?.description ?? '',
		reusable: queue?.reusable ?? false,
		limited: queue?.reusable || queue?.maxAttempts !== null,
		attempts: String(queue?.maxAttempts ?? DEFAULTS.maxAttempts),
		delay: String((queue?.retryDelayMs ?? DEFAULTS.retryDelayMs) / 1000),
		tidies: !!queue?.retentionMs,
		days: String((queue?.retentionMs ?? 30 * DAY_MS) / DAY_MS),
		hoursInRedis: String((queue?.archiveAfterMs ?? DEFAULTS.archiveAfterMs) / HOUR_MS),
		failedQueue: queue?.failedQueue ?? '',
		schema: queue?.schema ? prettyJson(queue.schema) : '',
	});
	const { values, initial, changed, bind } = form;
	const groupForm = useForm(groupDraftOf(queue?.groups));
	const dirty = form.dirty || groupForm.dirty;
	const others = new Set([
		initial.failedQueue,
		...(all.data?.queues ?? []).map(({ name }) => name),
	]);
	for (const name of ['', initial.name]) others.delete(name);

	/** Only what was touched, so that a colleague's change to another setting stands. */
	function changes(): QueueSettingsInput {
		const settings: QueueSettingsInput = {};
		if (changed('description')) settings.description = values.description;
		if (changed('reusable')) settings.reusable = values.reusable;
		if (changed('limited', 'attempts'))
			settings.maxAttempts = values.limited ? Number(values.attempts) : null;
		if (changed('delay')) settings.retryDelayMs = Math.round(Number(values.delay) * 1000);
		if (changed('tidies', 'days'))
			settings.retentionMs = values.tidies ? Math.round(Number(values.days) * DAY_MS) : null;
		if (changed('hoursInRedis'))
			settings.archiveAfterMs = Math.round(Number(values.hoursInRedis) * HOUR_MS);
		if (changed('failedQueue')) settings.failedQueue = values.failedQueue || null;
		if (changed('schema')) {
			const schema = parseTypedJson(values.schema.trim() || 'null', 'The schema');
			settings.schema = schema as QueueSettingsInput['schema'];
		}
		if (groupForm.dirty) settings.groups = groupChangesOf(groupForm);
		return settings;
	}

	async function save(): Promise<void> {
		if (queue && !dirty) return;
		const saved = await call(queue ? 'queues/update' : 'queues/create', {
			queue: values.name,
			...changes(),
		});
		reportDone(queue ? 'Settings saved.' : `“${saved.name}” was created.`);
	}

	return (
		<FormDialog
			title={queue ? `Settings of “${queue.name}”` : 'Create a queue'}
			submitLabel={queue ? 'Save' : 'Create queue'}
			dirty={dirty}
			onSubmit={save}
			onClose={onClose}
		>
			{!queue && (
				<TextField
					required
					label="Name"
					placeholder="e.g. Invoices"
					hint="Workflows find the queue by this name, so it cannot be changed later."
					{...bind('name')}
					name="queue"
				/>
			)}
			<TextField
				label="Description"
				placeholder="e.g. Supplier invoices to book"
				{...bind('description')}
			/>
			{!values.reusable && <Check asSwitch label="Limit attempts" {...bind('limited')} />}
			<div class="fields" hidden={values.reusable}>
				<TextField
					required
					type="number"
					label="Attempts"
					min={1}
					max={LIMITS.attempts}
					disabled={!values.limited}
					hint={
						values.limited
							? 'After the last one, a resource is Failed.'
							: 'A resource is retried until it succeeds.'
					}
					{...bind('attempts')}
					name="maxAttempts"
				/>
				<TextField
					required
					type="number"
					label="Seconds before a retry"
					min={0}
					max={3600}
					step="any"
					hint="Doubles each time, up to an hour."
					{...bind('delay')}
					name="retryDelayMs"
					unit={1000}
				/>
			</div>
			{queue && changed('limited', 'attempts') && (
				<Note tone="warning">
					Saving resets the attempts of every New and In progress resource to the full new number.
					Completed and Failed resources are not touched.
				</Note>
			)}
			{(archive?.inUse || archive?.isSet) && !values.reusable && (
				<TextField
					required
					type="number"
					label="Hours before archiving"
					min={0}
					step="any"
					hint="Then finished resources move from Redis to the archive. 0 moves them at once."
					{...bind('hoursInRedis')}
					name="archiveAfterMs"
					unit={HOUR_MS}
				/>
			)}
			<Check asSwitch label="Delete finished resources after a time" {...bind('tidies')} />
			{values.tidies && (
				<TextField
					required
					type="number"
					label="Days to keep them"
					min={0}
					step="any"
					hint="Completed and Failed resources that are already older go too."
					{...bind('days')}
					name="retentionMs"
					unit={DAY_MS}
				/>
			)}
			<SelectField
				label="Copy failed resources to"
				hint="That queue gets a copy of each resource that fails for good."
				choices={[['', 'No other queue'], ...[...others].map((name) => [name, name] as const)]}
				{...bind('failedQueue')}
			/>
			<details open={initial.reusable || undefined}>
				<summary>Lend its resources</summary>
				<Check asSwitch label="Reusable" {...bind('reusable')} />
				<p class="hint">
					For things such as logins. They never finish, and go back when the execution that took
					them ends.
				</p>
			</details>
			<GroupFields form={groupForm} />
			<details open={initial.schema !== '' || undefined}>
				<summary>Check values as they arrive</summary>
				<CodeField
					label="JSON Schema"
					rows={5}
					placeholder={'e.g. { "type": "object", "required": ["amount"] }'}
					hint="A value that does not match is refused. Leave this empty to accept any."
					{...bind('schema')}
				/>
			</details>
		</FormDialog>
	);
}
