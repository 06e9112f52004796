import { z } from 'zod';
import { invalidInput, limitExceeded, QueueError } from '../../model/errors';
import { formatCount, formatMiB, LIMITS } from '../../model/limits';
import { parse } from '../../model/parse';
import { newResourceSchema, type LockChanges, type NewResource } from '../../model/resource';
import type { ValueCheck } from '../../model/value-schema';
import type { Caller } from '../core/caller';
import { OPTIONAL_FIELDS, OPTIONAL_NAMES, type Extra } from '../core/layout';
import { encodeFiles, encodePayload } from '../core/payload';
import { escapeText } from '../core/records';
import type { Blob } from '../redis/transport';
import type { Store } from '../store';

/** A new resource that has passed its checks, in the form that is stored. */
export interface Prepared {
	value: string;
	files?: Buffer;
	reference?: string;
	priority?: number;
	locks?: LockChanges;
	/** Its name in the receipt of a repeatable Create. */
	repeatField?: string;
	extra?: Extra;
}

// Checking is a large share of a bulk create, and the compiled form does it in a fraction of the time.
const compiledSchema = z.compile(newResourceSchema);

export function prepareResource(
	input: NewResource,
	caller: Caller,
	checkValue?: ValueCheck,
): Prepared {
	const given = parse(compiledSchema, input);
	const { value, reference, priority, tags, locks, files } = given;
	const item: Prepared = {
		value: encodePayload(value, 'value', checkValue),
		reference: reference ? escapeText(reference) : undefined,
		priority: priority || undefined,
		extra: tags?.length ? { tags } : undefined,
	};
	for (const name of OPTIONAL_NAMES) {
		const content = given[name] ?? '';
		if (content !== '')
			(item.extra ??= {})[name] =
				OPTIONAL_FIELDS[name].type === 'key' ? escapeText(String(content)) : content;
	}
	if (locks) {
		if (!caller.owner && (locks.read === true || locks.write === true)) {
			throw invalidInput(
				'A lock with no release date lasts until its run ends, and there is no run',
				'Give the lock a date, or create the resource in a run.',
			);
		}
		item.locks = locks;
	}
	if (files?.length) {
		if (files.reduce((sum, file) => sum + file.data.byteLength, 0) > LIMITS.fileBytes) {
			throw limitExceeded(
				`The files are larger than the limit of ${formatMiB(LIMITS.fileBytes)} for one resource`,
				'Store them elsewhere, and put a link in the value.',
			);
		}
		const { list, bytes } = encodeFiles(files);
		[item.extra, item.files] = [{ ...item.extra, files: list }, bytes];
	}
	return item;
}

/** What modules/items.lua reads: lists in step, which Lua decodes much faster than an object for each. */
export interface Items {
	valuesAfter: number;
	references: Array<string | false>;
	priorities: Array<number | false>;
	repeatFields?: Array<string | undefined> | '';
	rare?: Array<{ files?: number; locks?: LockChanges; extra?: Extra } | false>;
}

/** Adds the resources' bytes to `blobs`. */
export function packPrepared(prepared: Prepared[], blobs: Blob[]): Items {
	const valuesAfter = blobs.length;
	for (const { value } of prepared) blobs.push(value);
	const rare = prepared.map(
		({ files, locks, extra }) =>
			(locks ?? extra ?? false) && { files: files && blobs.push(files), locks, extra },
	);
	return {
		valuesAfter,
		references: prepared.map(({ reference }) => reference ?? false),
		priorities: prepared.map(({ priority }) => priority ?? false),
		repeatFields: prepared[0]?.repeatField && prepared.map(({ repeatField }) => repeatField),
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

export type HandOffTarget = { queue: string; revision: string; items: Items };
export type HandOff = Array<{ queue: string; resources: NewResource[] }>;

export async function packHandOff(
	store: Store,
	caller: Caller,
	handOff: HandOff,
	blobs: Blob[],
): Promise<HandOffTarget[] | undefined> {
	if (handOff.length === 0) return undefined;
	const tooLarge = limitExceeded(
		`One hand-off holds at most ${formatCount(LIMITS.handOffResources)} resources and ${formatMiB(LIMITS.handOffBytes)}`,
		'Create the rest with Create before closing.',
	);
	if (handOff.reduce((sum, { resources }) => sum + resources.length, 0) > LIMITS.handOffResources)
		throw tooLarge;
	await store.assertKeepsKeys();

	let bytes = 0;
	const targets: HandOffTarget[] = [];
	for (const { queue: name, resources } of handOff) {
		const { id, revision, checkValue } = await store.catalog.resolveForValues(name);
		const prepared = mapNumbered(resources, (resource) => {
			const item = prepareResource(resource, caller, checkValue);
			bytes += item.value.length + (item.files?.length ?? 0);
			if (bytes > LIMITS.handOffBytes) throw tooLarge;
			return item;
		});
		targets.push({ queue: id, revision, items: packPrepared(prepared, blobs) });
	}
	return targets;
}
