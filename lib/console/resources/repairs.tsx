// What the dialogs for one resource and for many share.
import type { VNode } from 'preact';
import { isParent, waitsForChildren } from '../../model/family';
import type { Resource, Status } from '../../model/resource';
import { call } from '../api';
import { plural } from '../format';
import { Check, type Bound } from '../ui/fields';
import type { IconName } from '../ui/icon';
import { Note } from '../ui/states';

export interface Repair {
	action: 'requeue' | 'release' | 'delete';
	label: string;
	icon: IconName;
	question: (what: string) => string;
	effect: string;
	done: string;
	/** Why there was nothing to do, after "it" or a number. */
	needless: string;
	/** Why it could not be done, after a number. */
	skipped: string;
}

const IN_HANDS = 'in the hands of a running workflow';

export const REPAIRS: Repair[] = [
	{
		action: 'requeue',
		label: 'Back to the queue',
		icon: 'back',
		question: (what) => `Put ${what} back in the queue?`,
		effect:
			'A resource that is put back becomes New, loses its locks and is worked on again, even if a workflow has it now. A finished one gets all its attempts back.',
		done: 'put back in the queue',
		needless: 'had not left the queue',
		skipped:
			'waiting for children or for a review, or another resource has the same reference now, or superseded (those go back only with the latest of their group)',
	},
	{
		action: 'release',
		label: 'Release',
		icon: 'unlock',
		question: (what) => `Release ${what}?`,
		effect:
			'Both locks are lifted. A workflow that is working on a released resource can no longer change or complete it.',
		done: 'released',
		needless: 'had no lock',
		skipped: IN_HANDS,
	},
	{
		action: 'delete',
		label: 'Delete',
		icon: 'trash',
		question: (what) => `Delete ${what}?`,
		effect:
			'A deleted resource is gone for good, with its history and files. One that a workflow is working on must be released first.',
		done: 'deleted',
		needless: 'had been deleted already',
		skipped: IN_HANDS,
	},
];

/** Throws a conflict if the resource is no longer as the person saw it. */
export async function repairOne(
	{ action }: Repair,
	{ queue, id, version }: Resource,
	clearNotBefore: boolean,
): Promise<'done' | 'needless'> {
	const options = action === 'requeue' ? { clearNotBefore } : {};
	const reply = await call(`resources/${action}`, {
		queue,
		id,
		expectedVersion: version,
		...options,
	});
	return ('deleted' in reply ? reply.deleted : reply.version !== version) ? 'done' : 'needless';
}

/** What a person is about to repair. */
export interface Scope {
	counts: Partial<Record<Status, number>>;
	businessFailures: number;
	mayHaveNotBefore: boolean;
	/** Those that have been split, where that is known. */
	parents?: Resource[];
}

export function scopeOf(resources: Resource[]): Scope {
	const counts: Scope['counts'] = {};
	for (const { status } of resources) counts[status] = (counts[status] ?? 0) + 1;
	const businessFailures = resources.filter(({ failureKind }) => failureKind === 'business').length;
	return {
		counts,
		businessFailures,
		mayHaveNotBefore: resources.some(({ notBefore }) => notBefore !== null),
		parents: resources.filter(isParent),
	};
}

export const SPLIT_AGAIN =
	'A parent that is put back will be split again. Its earlier children stay as they are, and no longer count for it.';

export function RepairEffect(props: {
	repair: Repair;
	scope?: Scope;
	/** A repair of many puts back none that waits for its children or for a review. */
	bulk?: boolean;
	clearNotBefore: Bound<boolean>;
}): VNode {
	const { repair, scope, bulk, clearNotBefore } = props;
	const requeued = repair.action === 'requeue' ? scope : undefined;
	const splitsAgain = requeued?.parents?.some((parent) => !bulk || !waitsForChildren(parent));
	return (
		<>
			<p>{repair.effect}</p>
			{!!requeued?.counts.completed && (
				<Note tone="warning">
					This erases the result of {plural(requeued.counts.completed, 'Completed resource')}.
				</Note>
			)}
			{!!requeued?.businessFailures && (
				<Note tone="warning">
					This revives {plural(requeued.businessFailures, 'business failure')}: work that a workflow
					or a person has turned down, as with a rejection.
				</Note>
			)}
			{bulk && !!requeued?.counts.inProgress && (
				<p>Any that waits for its children or for a review is skipped.</p>
			)}
			{requeued && !requeued.parents && <p>{SPLIT_AGAIN}</p>}
			{splitsAgain && <Note tone="warning">{SPLIT_AGAIN}</Note>}
			{repair.action === 'delete' && scope?.parents?.some(waitsForChildren) && (
				<Note tone="warning">
					A waiting parent that is deleted makes no follow-up. Its children are still worked on.
				</Note>
			)}
			{requeued?.mayHaveNotBefore && (
				<Check
					label="Also remove any Not Before date, so that work starts now"
					{...clearNotBefore}
				/>
			)}
		</>
	);
}
