import type { Queue } from '../client/queue';
import { ApiError } from './errors';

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
