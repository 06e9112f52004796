import { decodeText, readJson } from '../import/text';
import { invalidInput, limitExceeded, type QueueError } from '../model/errors';
import { formatCount, formatMiB, LIMITS } from '../model/limits';

const MIB = 1024 * 1024;

/** Throws away what is past the limit, whatever length the sender has declared. */
export async function readBody(
	request: Request,
	limit: number = LIMITS.importBytes,
): Promise<Buffer> {
	if (Number(request.headers.get('content-length')) > limit) throw tooLarge(limit);
	const chunks: Uint8Array[] = [];
	let size = 0;
	try {
		// Cancelling would close the connection before the refusal is sent.
		for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
			size += (chunk as Uint8Array).length;
			if (size > limit) break;
			chunks.push(chunk as Uint8Array);
		}
	} catch {
		// A page drops its requests whenever its user moves on, which is nothing for the log.
		throw invalidInput('The request was cut off', 'Send it again.');
	}
	if (size <= limit) return Buffer.concat(chunks, size);
	request.body?.pipeTo(new WritableStream()).catch(() => undefined);
	throw tooLarge(limit);
}

export async function readJsonBody(request: Request, limit?: number): Promise<unknown> {
	const body = await readBody(request, limit);
	return body.length === 0 ? {} : readJson(decodeText(body, 'utf-8'), 'The request');
}

function tooLarge(limit: number): QueueError {
	const size = limit < MIB ? `${formatCount(limit)} bytes` : formatMiB(limit);
	return limitExceeded(
		`The request is larger than the limit of ${size}`,
		'Send it in smaller parts.',
	);
}
