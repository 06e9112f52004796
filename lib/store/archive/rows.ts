// Between what Redis stores and the archive's rows.
import type { Row } from '../../archive/search';
import type { NewRow } from '../../archive/write';
import { keyError } from '../core/key-errors';
import { extraOf, type Parts } from '../core/parts';
import type { Codec } from '../core/payload';
import { decodeIncluded, type Included } from '../core/included';
import { decodeRecord, type Stored } from '../core/records';

export function toRow(codec: Codec, id: string, parts: Parts): NewRow {
	const { resource, rank, since } = decodeRecord(id, '', parts.record, 0, codec);
	const split = resource.parentId ? extraOf(parts.record).member : undefined;
	return { resource, rank, keptSince: Number(since), split, keyId: codec.keyId, ...parts };
}

export function decodeRows(
	rows: Row[],
	queueName: string,
	{ codec, lacksKey, now }: Included,
): Stored[] {
	const included = {
		ids: rows.map(({ id }) => id),
		records: rows.map(({ record }) => record),
		values: rows.map(({ value }) => value),
		results: rows.map(({ result }) => result),
	};
	const found = decodeIncluded({ ...included, codec, lacksKey, now }, queueName);
	if (found.some(({ resource }, at) => resource.damaged && !codec.opens(rows[at].keyId)))
		throw keyError('archived');
	for (const { resource } of found) resource.archived = true;
	return found;
}
