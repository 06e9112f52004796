// Puts what is stored under this host's current key. What cannot be decrypted stays as it is.
import type { FileInfo } from '../../model/resource';
import type { Extra } from '../core/layout';
import { extraOf, type Parts } from '../core/parts';
import type { Codec } from '../core/payload';
import { AT, mapTexts } from '../core/records';

export function reencryptText(codec: Codec, stored: string): string {
	const plain = codec.decryptText(stored);
	return plain === undefined ? stored : codec.encryptText(plain);
}

function reencryptPayload(codec: Codec, stored: string | null): string | null {
	const plain = stored === null ? undefined : codec.decrypt(stored);
	return plain === undefined ? stored : codec.encrypt(plain);
}

function reencryptLine(codec: Codec, line: string): string {
	if (!line.endsWith('}')) return line;
	const [at, event, actor, details] = JSON.parse(`[${line}]`) as [
		number,
		string,
		unknown,
		{ reason?: string },
	];
	if (!details.reason) return line;
	details.reason = reencryptText(codec, details.reason);
	return JSON.stringify([at, event, actor, details]).slice(1, -1);
}

function reencryptRecord(codec: Codec, record: string): string {
	const fields = record.split('\0');
	if (fields[AT.extra] !== '') {
		const extra = JSON.parse(fields[AT.extra]) as Extra;
		const { files, event } = extra;
		mapTexts(extra, (text) => reencryptText(codec, text));
		if (files) extra.files = reencryptText(codec, files);
		if (event?.record) event.record = reencryptRecord(codec, event.record);
		if (event?.result) event.result = reencryptPayload(codec, event.result)!;
		fields[AT.extra] = JSON.stringify(extra);
	}
	const lines = fields[AT.history].split('\n');
	fields[AT.history] = lines.map((line) => reencryptLine(codec, line)).join('\n');
	return fields.join('\0');
}

function reencryptFiles(codec: Codec, record: string, stored: Buffer): Buffer {
	const { files = '[]' } = extraOf(record);
	const list = JSON.parse(codec.decryptText(files) ?? '[]') as FileInfo[];
	const plain = codec.decryptFiles(list, stored);
	return plain ? codec.encrypt(plain) : stored;
}

export function reencrypt(codec: Codec, { record, value, result, files }: Parts): Parts {
	return {
		record: reencryptRecord(codec, record),
		value: reencryptPayload(codec, value),
		result: reencryptPayload(codec, result),
		files: files && reencryptFiles(codec, record, files),
	};
}
