// Every value, result and file goes into and out of Redis through here. Scripts never look inside.

import { encodeJson } from '../../model/json';
import type { FileInfo, ResourceFile } from '../../model/resource';

export function encodePayload(content: unknown, subject: 'value' | 'result'): string {
	return encodeJson(content, subject);
}

export const decodePayload = (stored: string): unknown => JSON.parse(stored);

/** A resource's files are stored end to end. `list` goes into its record. */
export function encodeFiles(files: Array<Omit<FileInfo, 'size'> & { data: Uint8Array }>): {
	list: string;
	bytes: Buffer;
} {
	const list = files.map(({ data, ...info }) => ({ ...info, size: data.byteLength }));
	return { list: JSON.stringify(list), bytes: Buffer.concat(files.map(({ data }) => data)) };
}

export function decodeFiles(files: FileInfo[], bytes: Buffer): ResourceFile[] {
	let offset = 0;
	return files.map((file) => ({ ...file, data: bytes.subarray(offset, (offset += file.size)) }));
}
