import { LargeExport, startsAsExport } from '../import/large-export';
import type { ImportOptions } from '../import/options';
import { formatOf, readImport } from '../import/read';
import type { Source } from '../import/source';
import { formatMiB, LIMITS } from '../model/limits';
import { chunksOf, readUpTo, tooLarge } from './body';
import type { Call } from './route';

/** Only a large export has more than one. */
export type Parts = [Source] | LargeExport;

/** Receives the file that is a request's body, and keeps it for as long as `use` lasts. */
export async function withUpload<Result>(
	{ upload, rights, signal, confirmAccess }: Call,
	options: ImportOptions,
	use: (parts: Parts) => Promise<Result>,
): Promise<Result> {
	const chunks = chunksOf(upload);
	let large: LargeExport | undefined;
	try {
		const head = await readUpTo(chunks, LIMITS.importBytes);
		// The sender decides how long the body takes to arrive.
		await confirmAccess();
		if (head.length <= LIMITS.importBytes)
			return await use([await readImport(head, options, signal)]);
		if (formatOf(options) !== 'json' || !startsAsExport(head)) throw tooLarge(LIMITS.importBytes);
		// It takes room on the disk, with no limit.
		rights.assertHas('manage', `import more than ${formatMiB(LIMITS.importBytes)}`);
		async function* whole(): AsyncGenerator<Uint8Array> {
			yield head;
			for await (const chunk of chunks) {
				await confirmAccess();
				yield chunk;
			}
		}
		large = await LargeExport.receive(whole());
		return await use(large);
	} finally {
		await chunks.return();
		await large?.close();
	}
}
