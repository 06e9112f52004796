import { z } from 'zod';
import { QueueError } from '../model/errors';
import { encodeJson } from '../model/json';
import { formatCount, formatMiB, LIMITS } from '../model/limits';
import { parse } from '../model/parse';
import { newResourceSchema, type LockChanges, type NewResource } from '../model/resource';
import type { Caller } from './caller';
import { escapeText } from './codec';
import type { Store } from './store';
import type { Blob } from './transport';

/** A new resource that has passed every check but its queue's schema. */
export interface Draft {
	value: string;
	files?: Buffer;
	reference?: string;
	priority?: number;
	locks?: LockChanges;
	/** Its name in the receipt of a repeatable Create. */
	repeatField?: string;
	extra?: { tags?: string[]; [field: string]: unknown };
}

// Checking is a large share of a bulk create, and the compiled form does it in a fraction of the time.
const compiledSchema = z.compile(newResourceSchema);

export function draftResource(input: NewResource, caller: Caller): Draft {
	const { value, reference, priority, tags, group, notBefore, dueBy, expiresAt, locks, files } =
		parse(compiledSchema, input);
	const draft: Draft = {
		value: encodeJson(value, 'value'),
		reference: reference ? escapeText(reference) : undefined,
		priority: priority || undefined,
	};
	if (tags?.length || group || (notBefore ?? dueBy ?? expiresAt ?? null) !== null) {
		draft.extra = {
			tags: tags?.length ? tags : undefined,
			group: group ? escapeText(group) : undefined,
			notBefore: notBefore ?? undefined,
			dueBy: dueBy ?? undefined,
			expiresAt: expiresAt ?? undefined,
		};
	}
	if (locks) {
		if (!caller.owner && (locks.read === true || locks.write === true)) {
			throw new QueueError(
				'invalidInput',
				'A lock with no release date lasts until its run ends, and there is no run',
				'Give the lock a date, or create the resource in a run.',
			);
		}
		draft.locks = locks;
	}
	if (files?.length) {
		if (files.reduce((sum, file) => sum + file.data.byteLength, 0) > LIMITS.fileBytes) {
			throw new QueueError(
				'limitExceeded',
				`The files are larger than the limit of ${formatMiB(LIMITS.fileBytes)} for one resource`,
				'Store them elsewhere, and put a link in the value.',
			);
		}
		const list = files.map(({ data, ...info }) => ({ ...info, size: data.byteLength }));
		draft.extra = { ...draft.extra, files: JSON.stringify(list) };
		draft.files = Buffer.concat(files.map((file) => file.data));
	}
	return draft;
}

/**
 * Adds the drafts' bytes to `blobs`, and returns what lua/includes/add-items.lua reads: lists in
 * step, which Lua decodes much faster than an object for each.
 */
export function packDrafts(drafts: Draft[], blobs: Blob[]): object {
	const valuesAfter = blobs.length;
	for (const { value } of drafts) blobs.push(value);
	const rare = drafts.map(
		({ files, locks, extra }) =>
			(locks ?? extra ?? false) && { files: files && blobs.push(files), locks, extra },
	);
	return {
		valuesAfter,
		references: drafts.map(({ reference }) => reference ?? false),
		priorities: drafts.map(({ priority }) => priority ?? false),
		repeatFields: drafts[0]?.repeatField && drafts.map(({ repeatField }) => repeatField),
		rare: rare.some(Boolean) ? rare : undefined,
	};
}

/** Runs `step` on each input, and makes its error name the input's position. */
function mapNumbered<Input, Output>(inputs: Input[], step: (input: Input) => Output): Output[] {
	return inputs.map((input, index) => {
		try {
			return step(input);
		} catch (error) {
			throw error instanceof QueueError ? error.at(index) : error;
		}
	});
}

export type HandOff = Array<{ queue: string; resources: NewResource[] }>;

export async function packHandOff(
	store: Store,
	caller: Caller,
	handOff: HandOff,
	blobs: Blob[],
): Promise<object[] | undefined> {
	if (handOff.length === 0) return undefined;
	const tooLarge = new QueueError(
		'limitExceeded',
		`One hand-off holds at most ${formatCount(LIMITS.handOffResources)} resources and ${formatMiB(LIMITS.handOffBytes)}`,
		'Create the rest with Create before closing.',
	);
	if (handOff.reduce((sum, { resources }) => sum + resources.length, 0) > LIMITS.handOffResources)
		throw tooLarge;
	await store.assertKeepsKeys();

	let bytes = 0;
	const targets: object[] = [];
	for (const { queue: name, resources } of handOff) {
		const { id, revision, checkValue } = await store.catalog.resolveForValues(name);
		const drafts = mapNumbered(resources, (resource) => {
			const draft = draftResource(resource, caller);
			checkValue?.(draft.value);
			bytes += draft.value.length + (draft.files?.length ?? 0);
			if (bytes > LIMITS.handOffBytes) throw tooLarge;
			return draft;
		});
		targets.push({ queue: id, revision, items: packDrafts(drafts, blobs) });
	}
	return targets;
}
