// The resources that come with a reply: each record, with its value and result.
import { damaged } from '../../model/errors';
import type { Resource } from '../../model/resource';
import type { Reply } from '../redis/transport';
import { keyError } from './key-errors';
import type { Codec } from './payload';
import { decodeRecord, type Stored } from './records';

/** Resources as they are stored, in lists that are in step. A script's reply is such. */
export type Included = Pick<
	Reply<unknown>,
	'ids' | 'records' | 'values' | 'results' | 'reusable' | 'codec' | 'lacksKey' | 'now'
>;

/** One damaged resource must not keep a caller from the others, so it only says that it is. */
export function decodePart(
	codec: Codec,
	resource: Resource,
	part: 'value' | 'result',
	stored: string,
): void {
	const content = codec.decode(stored);
	resource[part] = content ?? null;
	if (content === undefined) resource.damaged = damaged(resource).message;
}

/** For a caller that would go on to use the value. */
export function assertWhole<Found extends Resource>(resource: Found): Found {
	if (resource.damaged) throw damaged(resource);
	return resource;
}

/** One that has been deleted since is left out. */
export function decodeIncluded(reply: Included, queueName: string): Stored[] {
	const found: Stored[] = [];
	reply.ids?.forEach((id, index) => {
		const record = reply.records[index];
		if (!record) return;
		const stored = decodeRecord(id, queueName, record, reply.now, reply.codec);
		const [value, result] = [reply.values[index], reply.results[index]];
		if (value) decodePart(reply.codec, stored.resource, 'value', value);
		if (result) decodePart(reply.codec, stored.resource, 'result', result);
		if (reply.lacksKey && stored.resource.damaged) throw keyError(reply.lacksKey);
		if (reply.reusable) stored.resource.reusable = true;
		found.push(stored);
	});
	return found;
}
