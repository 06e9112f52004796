import { QueueError } from '../../model/errors';
import { BYTES_PER_WEIGHT } from '../redis/transport';
import type { Prepared } from './prepare';

/** Small enough that a page stays short even when Redis grows its tables during it. */
export const PAGE_WEIGHT = 250;
const HOLDER_WEIGHT = 11;

export interface Page {
	start: number;
	end: number;
	/** Without the bytes, which the transport weighs itself. */
	weight: number;
}

/** Cuts new resources into stretches that one script can add. There is always at least one. */
export function paginate(entries: Array<Prepared | QueueError>): Page[] {
	const pages = [{ start: 0, end: 0, weight: 0 }];
	let bytes = 0;
	for (const entry of entries) {
		let page = pages[pages.length - 1];
		if (page.weight + bytes / BYTES_PER_WEIGHT >= PAGE_WEIGHT) {
			pages.push((page = { start: page.end, end: page.end, weight: 0 }));
			bytes = 0;
		}
		page.end++;
		page.weight++;
		if (entry instanceof QueueError) continue;
		page.weight += (entry.extra?.tags?.length ?? 0) / 2 + (entry.extra?.group ? 2 : 0);
		// The resource that has its reference is rewritten, and may have many tags and a long history.
		if (entry.ifExists || entry.extra?.shares) page.weight += HOLDER_WEIGHT;
		bytes += bytesOf(entry);
	}
	return pages;
}

export const bytesOf = ({ value, files, extra, result }: Prepared): number =>
	value.length +
	(result?.length ?? 0) +
	(extra?.reason?.length ?? 0) +
	(files?.length ?? 0) +
	(extra?.files?.length ?? 0);
