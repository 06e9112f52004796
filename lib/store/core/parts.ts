import type { Blob } from '../redis/transport';
import type { Store } from '../store';
import type { Extra } from './layout';
import type { Included } from './included';
import { AT } from './records';

/** All that is stored of one resource, as it is stored. */
export interface Parts {
	record: string;
	value: string | null;
	result: string | null;
	files: Buffer | null;
}

export const extraOf = (record: string): Extra =>
	JSON.parse(record.split('\0')[AT.extra] || '{}') as Extra;

export const mayHaveFiles = (record: string): boolean => record.includes('"files":');

export function readStoredFiles({ connection, keys }: Store, id: string): Promise<Buffer | null> {
	return connection.send((redis) => redis.hgetBuffer(keys.ofQueue(id.split('-')[0], 'files'), id));
}

/** Of a resource in a script's reply, which has no files. */
export function partsAt({ records, values, results }: Included, at: number): Parts {
	return { record: records[at]!, value: values[at], result: results[at], files: null };
}

export function blobsOf({ record, value, result, files }: Parts): Blob[] {
	return [record, value ?? '', result ?? '', files ?? ''];
}
