// An export can be larger than memory. It has one resource on each line, so it is kept in a
// temporary file and read from there in parts.
import { randomUUID } from 'node:crypto';
import { open, rm, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { invalidInput, type QueueError } from '../model/errors';
import { isExported } from '../model/exported';
import { LIMITS } from '../model/limits';
import { decodeText } from './decode';
import { arrivalOf, sourceOf } from './json';
import type { Source } from './source';
import { readJson } from './text';

const PART_BYTES = 2 * 1024 * 1024;
const NEWLINE = 10;
const LINE_START = /^\{"id":"([\w-]+)","queue":/;
/** No resource is written in less. */
const SHORTEST_LINE = 200;

interface Line {
	row: number;
	arrival: number;
	start: number;
	end: number;
}

export const startsAsExport = (head: Buffer): boolean =>
	/^\uFEFF?\[\r?\n\{"id":"[\w-]+","queue":/.test(head.toString('utf8', 0, 100));

const notWhole = (entries: number): QueueError =>
	invalidInput(
		`The export is cut off or was changed after entry ${entries}`,
		'Export it again, and import the file as it is.',
	);

export class LargeExport {
	private readonly lines: Line[] = [];

	private constructor(private readonly file: FileHandle) {}

	/** Call `close` afterwards. */
	static async receive(chunks: AsyncIterable<Uint8Array>): Promise<LargeExport> {
		const path = join(tmpdir(), `resource-queue-${randomUUID()}`);
		const received = new LargeExport(await open(path, 'wx+', 0o600));
		try {
			// With no name, it is gone even if the process dies.
			await rm(path);
			await received.store(chunks);
			return received;
		} catch (error) {
			await received.close();
			throw error;
		}
	}

	close(): Promise<void> {
		return this.file.close();
	}

	/** Its parts, in the order of arrival. */
	async *[Symbol.asyncIterator](): AsyncGenerator<Source> {
		let [part, bytes] = [[] as Line[], 0];
		for (const line of this.lines) {
			part.push(line);
			bytes += line.end - line.start;
			if (bytes < PART_BYTES && line !== this.lines.at(-1)) continue;
			yield await this.read(part);
			[part, bytes] = [[], 0];
		}
	}

	private async store(chunks: AsyncIterable<Uint8Array>): Promise<void> {
		const { lines } = this;
		let [offset, start, head, isClosed] = [0, 0, '', false];
		const endLine = (end: number): void => {
			const id = LINE_START.exec(head)?.[1];
			if (id && !isClosed && end - start >= SHORTEST_LINE)
				lines.push({ row: lines.length + 1, arrival: arrivalOf(id), start, end });
			else if (head.trim() === ']' && !isClosed) isClosed = true;
			else if (start > 0 && head.trim() !== '') throw notWhole(lines.length);
			[start, head] = [end, ''];
		};
		for await (const bytes of chunks) {
			const chunk = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
			for (let at = 0; at < chunk.length;) {
				const next = chunk.indexOf(NEWLINE, at) + 1;
				const end = next || chunk.length;
				head += chunk.toString('latin1', at, Math.min(end, at + 100 - head.length));
				if (offset + end - start > LIMITS.importBytes) throw notWhole(lines.length);
				if (next) endLine(offset + end);
				at = end;
			}
			await this.file.appendFile(chunk);
			offset += chunk.length;
		}
		if (head !== '') endLine(offset);
		if (!isClosed) throw notWhole(lines.length);
		lines.sort((first, second) => first.arrival - second.arrival);
	}

	private async read(part: Line[]): Promise<Source> {
		// Neighbours in the file are read together.
		const runs: Line[][] = [];
		for (const line of part.toSorted((first, second) => first.start - second.start)) {
			const run = runs.at(-1);
			if (run?.at(-1)!.end === line.start) run.push(line);
			else runs.push([line]);
		}
		const items: Array<{ item: unknown; row: number }> = [];
		for (const run of runs) {
			const bytes = Buffer.alloc(run.at(-1)!.end - run[0].start);
			await this.file.read(bytes, 0, bytes.length, run[0].start);
			const texts = decodeText(bytes, 'utf-8').split(/,?\r?\n/);
			for (const [at, { row }] of run.entries()) {
				const item = readJson(texts[at], `Entry ${row}`);
				if (!isExported(item)) throw notWhole(row - 1);
				items.push({ item, row });
			}
		}
		return sourceOf(items, 'Entry');
	}
}
