import type { VNode } from 'preact';
import { isParent, waitsForChildren } from '../../model/family';
import { LIMITS } from '../../model/limits';
import type { EditInput } from '../../model/operations';
import type { Lock, Resource, Status } from '../../model/resource';
import {
	fromDateField,
	isFinished,
	prettyJson,
	STATUS_LABELS,
	STATUS_ORDER,
	toDateField,
	viewerZone,
} from '../format';
import { parseTypedJson, Problem } from '../problem';
import { Button } from '../ui/button';
import { nameAttributes } from '../ui/field-at-fault';
import { Check, CodeField, SelectField, TextField, type Form } from '../ui/fields';
import { Icon } from '../ui/icon';
import { Note } from '../ui/states';
import { actorName, Clipped } from '../ui/text';
import { SPLIT_AGAIN } from './repairs';

const LOCKS = [
	{ type: 'read', label: 'Read lock', about: 'Hides it from workflows.' },
	{ type: 'write', label: 'Write lock', about: 'Keeps workflows from changing it.' },
] as const;

export interface Draft {
	status: Status;
	reason: string;
	priority: string;
	tags: string[];
	newTag: string;
	value: string;
	read: boolean;
	readUntil: string;
	write: boolean;
	writeUntil: string;
}

export function draftOf(resource: Resource): Draft {
	const { status, reason, priority, tags, value, locks, damaged } = resource;
	const until = (lock: Lock | null): string => (lock?.releaseAt ? toDateField(lock.releaseAt) : '');
	return {
		status,
		reason: reason ?? '',
		priority: String(priority),
		tags,
		newTag: '',
		value: damaged && value === null ? '' : prettyJson(value),
		read: locks.read !== null,
		readUntil: until(locks.read),
		write: locks.write !== null,
		writeUntil: until(locks.write),
	};
}

/** A live run has taken it, or holds a lock on it until it ends. */
export const isInHands = ({ takenBy, locks }: Resource): boolean =>
	takenBy !== null || Object.values(locks).some((lock) => lock?.runId && !lock.releaseAt);

const withNewTag = ({ tags, newTag }: Draft): string[] =>
	[...new Set([...tags, newTag.trim()])].filter(Boolean);

/** Only what was touched: a lock that is sent becomes the person's. */
export function changesOf({ values, changed }: Form<Draft>): EditInput {
	const changes: EditInput = {};
	if (changed('status')) changes.status = values.status;
	if (values.status === 'failed' && changed('status', 'reason')) {
		if (values.reason) changes.reason = values.reason;
		else if (!changed('status')) throw new Problem('The reason is empty', 'Say why it failed.');
	}
	// The browser checks the field only while its tab is on show.
	if (values.priority === '') throw new Problem('The priority is empty', 'Enter 0 or more.');
	if (changed('priority')) changes.priority = Number(values.priority);
	if (changed('tags', 'newTag')) changes.tags = withNewTag(values);
	if (changed('value')) changes.value = parseTypedJson(values.value, 'The value');
	if (isFinished(values.status)) return changes;
	for (const { type } of LOCKS.filter((lock) => changed(lock.type, `${lock.type}Until`))) {
		const until = values[type] && values[`${type}Until`];
		if (until && new Date(until).getTime() <= Date.now()) {
			throw new Problem(
				`The ${type} lock's date has passed`,
				'Pick a later one, or empty the date.',
			);
		}
		changes.locks = { ...changes.locks, [type]: until ? fromDateField(until) : values[type] };
	}
	return changes;
}

export function ResourceForm(props: {
	form: Form<Draft>;
	resource: Resource;
	readOnly: boolean;
}): VNode {
	const { form, resource, readOnly } = props;
	const { values, bind, changed } = form;

	return (
		<div class="stack">
			{resource.damaged && (
				<Note tone="warning">
					<strong>This resource is damaged.</strong> What is stored of it has been altered, and
					cannot be read.{' '}
					{resource.value === null
						? 'Enter its value again and save, or delete it.'
						: 'Its value is whole, but its result or its files are lost. Delete it and add it again.'}
				</Note>
			)}
			<fieldset class="fields" disabled={readOnly}>
				<SelectField
					label="Status"
					choices={STATUS_ORDER.filter((status) => !(resource.reusable && isFinished(status))).map(
						(status) => [status, STATUS_LABELS[status]] as const,
					)}
					{...bind('status')}
				/>
				<TextField
					required
					type="number"
					label="Priority"
					min={0}
					max={LIMITS.priority}
					hint="Higher goes first."
					{...bind('priority')}
				/>
			</fieldset>
			{values.status === 'failed' && (
				<TextField label="Reason" readOnly={readOnly} {...bind('reason')} />
			)}
			<TagsField form={form} readOnly={readOnly} />
			{resource.valueHidden ? (
				<Note>The value is hidden by a read lock.</Note>
			) : (
				<CodeField label="Value" rows={8} readOnly={readOnly} {...bind('value')} />
			)}
			{!isFinished(values.status) && (
				<fieldset class="fields" disabled={readOnly}>
					{LOCKS.map(({ type, label, about }) => {
						const held = resource.locks[type];
						const owner = changed(type, `${type}Until`)
							? 'It will be yours.'
							: held && `Held by ${actorName(held.owner)}.`;
						return (
							<div key={type} class="field">
								<Check label={label} {...bind(type)} />
								<TextField
									bare
									type="datetime-local"
									label={`${label} until`}
									disabled={!values[type]}
									hint={
										values[type]
											? `${owner} ${values[`${type}Until`] ? `Lifts at this time (${viewerZone}).` : 'Pick a date to lift it by itself.'}`
											: about
									}
									{...bind(`${type}Until`)}
									name={`locks.${type}`}
								/>
							</div>
						);
					})}
				</fieldset>
			)}
		</div>
	);
}

/** What saving would do, beyond what the form shows. */
export function SaveWarning({
	form,
	resource,
}: {
	form: Form<Draft>;
	resource: Resource;
}): VNode | null {
	const { changed } = form;
	let text: string | undefined;
	if (
		isInHands(resource) &&
		changed('status', 'value', 'read', 'readUntil', 'write', 'writeUntil')
	) {
		text = 'A workflow is working on this resource. Saving takes it away from that run';
		text +=
			changed('value') && !isFinished(form.values.status)
				? ', and it is worked on again with the new value.'
				: '.';
	} else if (isParent(resource) && changed('status') && !isFinished(form.values.status)) {
		text = SPLIT_AGAIN;
	} else if (waitsForChildren(resource) && changed('status')) {
		text = 'A parent that you finish makes no follow-up. Its children are still worked on.';
	} else if (resource.result !== undefined && changed('status')) {
		text = 'Saving erases the result of this resource.';
	} else if (resource.status === 'completed' && !changed('status') && changed('value')) {
		text =
			'The work was done with the old value. To have the new one worked on, set the status to New.';
	}
	return text ? <Note tone="warning">{text}</Note> : null;
}

function TagsField({ form, readOnly }: { form: Form<Draft>; readOnly: boolean }): VNode {
	const tags = form.bind('tags');
	const newTag = form.bind('newTag');
	function add(): void {
		tags.onChange(withNewTag(form.values));
		newTag.onChange('');
	}
	function addOnEnter(event: KeyboardEvent): void {
		if (event.key !== 'Enter' || event.isComposing || !(event.target instanceof HTMLInputElement))
			return;
		event.preventDefault();
		add();
	}
	return (
		<fieldset {...nameAttributes('Tags', tags)}>
			<legend>Tags</legend>
			<div class="row" onKeyDown={addOnEnter}>
				{tags.value.map((tag) => (
					<span key={tag} class="tag">
						<Clipped text={tag} />
						{!readOnly && (
							<button
								type="button"
								aria-label={`Remove tag ${tag}`}
								onClick={({ currentTarget }) => {
									currentTarget.closest('fieldset')?.querySelector('input')?.focus();
									tags.onChange(tags.value.filter((each) => each !== tag));
								}}
							>
								<Icon name="close" />
							</button>
						)}
					</span>
				))}
				{readOnly ? (
					tags.value.length === 0 && <span class="none">None</span>
				) : (
					<span class="inline">
						<TextField bare label="New tag" placeholder="New tag" {...newTag} />
						<Button icon="plus" label="Add tag" onClick={add} />
					</span>
				)}
			</div>
		</fieldset>
	);
}
