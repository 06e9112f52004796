import { z } from 'zod';
import { invalidInput, limitExceeded } from '../../model/errors';
import type { ImportedResource } from '../../model/exported';
import { formatMiB, LIMITS } from '../../model/limits';
import { parse } from '../../model/parse';
import {
	isOpen,
	newResourceSchema,
	type IfExists,
	type LockChanges,
	type Status,
} from '../../model/resource';
import type { Caller } from '../core/caller';
import { OPTIONAL_FIELDS, OPTIONAL_NAMES, type Extra } from '../core/layout';
import { encodeFiles, encodePayload } from '../core/payload';
import { escapeText } from '../core/records';
import type { QueueDefinition } from '../queues/catalog';
import { neverFinishes } from '../queues/reusable';
import type { Blob } from '../redis/transport';
import { withExportedState } from './prepare-exported';

/** A new resource that has passed its checks, in the form that is stored. */
export interface Prepared {
	value: string;
	files?: Buffer;
	reference?: string;
	ifExists?: Exclude<IfExists, 'skip'>;
	priority?: number;
	locks?: LockChanges;
	/** Its name in the receipt of a repeatable Create. */
	repeatField?: string;
	extra?: Extra;
	/** Of an imported resource. */
	state?: { status: Status; attempt: number; left?: number };
	result?: string;
}

// Checking is a large share of a bulk create, and the compiled form does it in a fraction of the time.
const compiledSchema = z.compile(newResourceSchema);

export function prepareResource(
	input: ImportedResource,
	caller: Caller,
	queue: QueueDefinition,
): Prepared {
	if (caller.person && input?.exported) {
		const { exported, ...described } = input;
		const item = withExportedState(prepareResource(described, caller, queue), exported);
		if (!queue.reusable) return item;
		if (isOpen(item.state!.status)) return { ...item, state: { status: 'new', attempt: 1 } };
		const fix = 'Export only the New and In progress ones, or import into another queue.';
		throw neverFinishes(queue.name, 'be Completed or Failed', fix);
	}
	const given = parse(compiledSchema, input);
	if (queue.reusable && (given.expiresAt ?? null) !== null)
		throw neverFinishes(
			queue.name,
			'expire',
			'Leave Expires At out, and delete it when it is old.',
		);
	const { value, reference, ifExists, priority, tags, locks, files } = given;
	const item: Prepared = {
		value: encodePayload(value, 'value'),
		reference: reference ? escapeText(reference) : undefined,
		priority: priority || undefined,
		extra: tags?.length ? { tags } : undefined,
	};
	if (ifExists === 'replace' && !reference) {
		throw invalidInput(
			'A resource that is to replace another has no reference',
			'Give it one, since the reference says which to replace.',
		);
	}
	if (ifExists && ifExists !== 'skip') item.ifExists = ifExists;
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
	rare?: Array<
		| (Pick<Prepared, 'locks' | 'extra' | 'state' | 'ifExists'> & {
				files?: number;
				result?: number;
		  })
		| false
	>;
}

/** Adds the resources' bytes to `blobs`. */
export function packPrepared(prepared: Prepared[], blobs: Blob[]): Items {
	const valuesAfter = blobs.length;
	for (const { value } of prepared) blobs.push(value);
	const rare = prepared.map(
		({ files, locks, extra, state, result, ifExists }) =>
			(locks ?? extra ?? ifExists ?? false) && {
				files: files && blobs.push(files),
				result: result === undefined ? undefined : blobs.push(result),
				locks,
				extra,
				state,
				ifExists,
			},
	);
	return {
		valuesAfter,
		references: prepared.map(({ reference }) => reference ?? false),
		priorities: prepared.map(({ priority }) => priority ?? false),
		repeatFields: prepared[0]?.repeatField && prepared.map(({ repeatField }) => repeatField),
		rare: rare.some(Boolean) ? rare : undefined,
	};
}
