import { createReadStream, createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, createGzip } from 'node:zlib';
import { z } from 'zod';
import { invalidInput, messageOf, QueueError, quote } from '../../model/errors';
import { FORMAT } from '../core/layout';

/** A backup is gzipped JSON lines: a header, the pages, and a last line that counts them. */
const KIND = 'resource-queue backup';

const headerSchema = z.object({
	kind: z.literal(KIND),
	format: z.number(),
	takenAt: z.string(),
	/** The namespace to which its encryption key or its archive ties it. */
	boundTo: z.string().optional(),
	archiveId: z.string().optional(),
});
export type Header = Omit<z.output<typeof headerSchema>, 'kind'>;

const lineSchema = z.union([
	z.object({
		/** Without the namespace's prefix. */
		key: z.string(),
		type: z.enum(['string', 'hash', 'set', 'zset', 'list', 'stream']),
		expiresAt: z.number().optional(),
		/** In base64, in the order in which Redis lists them. A stream has a page for each entry. */
		items: z.array(z.string()),
	}),
	z.object({ pages: z.number() }),
]);
export type KeyPage = Extract<z.output<typeof lineSchema>, { key: string }>;

/** The file appears only once it is whole and on disk. Only its owner can read it. */
export async function writeBackupFile(
	path: string,
	header: Header,
	pages: AsyncIterable<KeyPage>,
): Promise<void> {
	async function* lines(): AsyncGenerator<string> {
		let text = `${JSON.stringify({ kind: KIND, ...header })}\n`;
		let count = 0;
		for await (const page of pages) {
			text += `${JSON.stringify(page)}\n`;
			count++;
			if (text.length < 65_536) continue;
			yield text;
			text = '';
		}
		yield `${text}${JSON.stringify({ pages: count })}\n`;
	}
	const partial = `${path}.${process.pid}.partial`;
	try {
		const file = createWriteStream(partial, { mode: 0o600, flush: true });
		// The quickest way that undoes the growth from base64. Workflows wait meanwhile.
		const zip = createGzip({ strategy: constants.Z_HUFFMAN_ONLY, chunkSize: 1 << 18 });
		await pipeline(lines, zip, file);
		await rename(partial, path);
	} catch (error) {
		await rm(partial, { force: true });
		if (error instanceof QueueError) throw error;
		throw invalidInput(
			`The backup cannot be written to ${quote(path)} (${codeOf(error)})`,
			'Choose a file in a folder that exists, is writable and has room.',
		);
	}
}

/** Throws, at the latest after the last page, unless the file is a whole and undamaged backup. */
export async function* readBackupFile(path: string): AsyncGenerator<KeyPage, Header> {
	let header: Header | undefined;
	let [count, whole] = [0, false];
	try {
		for await (const text of readLines(path)) {
			if (!header) {
				header = headerSchema.parse(JSON.parse(text));
				if (header.format > FORMAT) throw newerFormat(header.format);
				continue;
			}
			const line = lineSchema.parse(JSON.parse(text));
			whole = 'pages' in line && line.pages === count;
			count++;
			if ('key' in line) yield line;
		}
	} catch (error) {
		if (error instanceof QueueError) throw error;
		if ((error as NodeJS.ErrnoException).syscall) {
			const problem = `The file ${quote(path)} cannot be read (${codeOf(error)})`;
			throw invalidInput(problem, 'Check its name and its permissions.');
		}
		whole = false;
	}
	if (whole) return header!;
	throw invalidInput(
		`The file ${quote(path)} is cut off or damaged${header ? '' : ', or is not a backup'}`,
		'Use a whole file, as "resource-queue backup" wrote it.',
	);
}

/** `readline` would buffer a thousand lines, and one line can hold 16 MiB of files. */
async function* readLines(path: string): AsyncGenerator<string> {
	const unzipped = createGunzip({ chunkSize: 1 << 18 });
	// Reading from `unzipped` throws the same error.
	pipeline(createReadStream(path), unzipped).catch(() => undefined);
	let rest = '';
	for await (const chunk of unzipped.setEncoding('utf8') as AsyncIterable<string>) {
		const lines = chunk.split('\n');
		lines[0] = rest + lines[0];
		rest = lines.pop()!;
		yield* lines;
	}
}

const codeOf = (error: unknown): string =>
	(error as NodeJS.ErrnoException).code ?? messageOf(error);

function newerFormat(format: number): QueueError {
	return new QueueError(
		'newerFormat',
		`The backup is in format ${format}, from a newer version of this package`,
		'Update n8n-nodes-resource-queue on this host.',
	);
}
