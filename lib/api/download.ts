import type { Queue } from '../client/queue';
import { ApiError } from './errors';

const PIECE_BYTES = 256 * 1024;

/** Headers that make a browser save the answer and never show it, whatever it holds. */
export function downloadHeaders(fileName: string, type: string): Record<string, string> {
	const encoded = encodeURIComponent(fileName.toWellFormed().replace(/[\p{Cc}/\\]/gu, '_')).replace(
		/['()*]/g,
		(character) => `%${character.charCodeAt(0).toString(16)}`,
	);
	return {
		'Content-Type': type,
		'Content-Disposition': `attachment; filename*=UTF-8''${encoded}`,
	};
}

/** Breaks the answer off as soon as `confirmAccess` fails, however slowly it is being read. */
export function guardDownload(response: Response, confirmAccess: () => Promise<void>): Response {
	async function* pieces(): AsyncGenerator<Uint8Array> {
		for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
			for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
				await confirmAccess();
				yield chunk.subarray(start, start + PIECE_BYTES);
			}
		}
	}
	const headers = new Headers(response.headers);
	// Without chunks, the adapter would send a download that breaks off early as if it were whole.
	headers.set('Transfer-Encoding', 'chunked');
	return new Response(streamOf(pieces()), { headers });
}

export function streamOf(parts: AsyncIterator<Uint8Array | string>): ReadableStream<Uint8Array> {
	return new ReadableStream({
		async pull(controller): Promise<void> {
			const { done, value } = await parts.next();
			if (done) controller.close();
			else controller.enqueue(Buffer.from(value));
		},
	});
}

export async function downloadFile(queue: Queue, id: string, index: number): Promise<Response> {
	const files = await queue.files(id);
	const file = files.at(index);
	if (!file) {
		throw new ApiError(
			'notFound',
			`The resource has no file at position ${index}`,
			`Positions count from 0, and it has ${files.length}.`,
		);
	}
	// Not the stored type: the page saves the answer as a blob, and a blob of HTML can run scripts.
	const headers = downloadHeaders(file.fileName ?? file.key, 'application/octet-stream');
	return new Response(new Uint8Array(file.data), { headers });
}
