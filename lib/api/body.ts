import { isUtf8 } from 'node:buffer';
import { readJson } from '../import/text';
import { invalidInput, limitExceeded, type QueueError } from '../model/errors';
import { formatCount, formatMiB, LIMITS } from '../model/limits';

const MIB = 1024 * 1024;

/** The body as it arrives. When this is ended early, the rest is thrown away. */
export async function* chunksOf(request: Request): AsyncGenerator<Uint8Array, void> {
	try {
		// Cancelling would close the connection before a refusal is sent.
		yield* (request.body?.values({ preventCancel: true }) ?? []) as AsyncIterable<Uint8Array>;
	} catch {
		// A page drops its requests whenever its user moves on, which is nothing for the log.
		throw invalidInput('The request was cut off', 'Send it again.');
	} finally {
		request.body?.pipeTo(new WritableStream()).catch(() => undefined);
	}
}

/** Stops as soon as it has more than `limit`, whatever length the sender has declared. */
export async function readUpTo(chunks: AsyncIterator<Uint8Array>, limit: number): Promise<Buffer> {
	const read: Uint8Array[] = [];
	for (let size = 0; size <= limit;) {
		const next = await chunks.next();
		if (next.done) break;
		read.push(next.value);
		size += next.value.length;
	}
	return Buffer.concat(read);
}

export async function readJsonBody(
	request: Request,
	limit: number = LIMITS.importBytes,
): Promise<unknown> {
	if (Number(request.headers.get('content-length')) > limit) throw tooLarge(limit);
	const chunks = chunksOf(request);
	const body = await readUpTo(chunks, limit);
	await chunks.return();
	if (body.length > limit) throw tooLarge(limit);
	if (!isUtf8(body)) throw invalidInput('The request is not encoded as UTF-8', 'Send it as UTF-8.');
	return body.length === 0 ? {} : readJson(new TextDecoder().decode(body), 'The request');
}

export function tooLarge(limit: number): QueueError {
	const size = limit < MIB ? `${formatCount(limit)} bytes` : formatMiB(limit);
	return limitExceeded(
		`The request is larger than the limit of ${size}`,
		'Send it in smaller parts.',
	);
}
