import { useMemo, useRef, useState } from 'preact/hooks';
import type { Resource } from '../../model/resource';
import { call } from '../api';
import type { Paging } from '../ui/table';
import { useLoad, type Loaded } from '../use-load';
import type { Filter } from './filter';
import type { Order } from './order';

/** How many resources one request looks at. Between two, the search can be stopped. */
export const SCAN_STEP = 5000;

export interface Found {
	rows: Resource[];
	/** How many resources the search has looked at, up to the end of this page. */
	scanned: number;
	/** How many of those it could not judge. */
	notCompared?: number;
	/** A next page may exist. */
	more: boolean;
	/** It took several requests, which is too much work to repeat unasked. */
	long?: boolean;
	stopped?: boolean;
}

interface Bookmark {
	after?: string;
	scanned: number;
	notCompared: number;
}

export interface Resources extends Loaded<Found> {
	/** What a long search has found so far. */
	running?: Found;
	stop: () => void;
}

/** One page of a queue. A status tab or a sorted list jumps to it; a search walks there, cursor by cursor. */
export function useResources(
	queue: string,
	filter: Filter,
	{ page, size }: Paging,
	order: Order,
	/** Given for a list that is read up to its offset, as one with archived resources is. */
	total?: number,
): Resources {
	const request = { queue, where: filter.where, ...order };
	const searchId = JSON.stringify([request, size]);
	const pageStarts = useMemo((): Bookmark[] => [{ scanned: 0, notCompared: 0 }], [searchId]);
	const [progress, setProgress] = useState<{ found: Found; signal: AbortSignal }>();
	const stopper = useRef(new AbortController());

	async function jump(signal: AbortSignal): Promise<Found> {
		const offset = page * size;
		if (total !== undefined && !order.sortBy && offset > total / 2) {
			const limit = Math.min(size, total - offset);
			const fromEnd = { reverse: !order.reverse, limit, offset: total - offset - limit };
			const { resources, scanned } = await call(
				'resources/list',
				{ ...request, ...fromEnd },
				signal,
			);
			return {
				rows: resources.toReversed(),
				scanned,
				more: fromEnd.offset > 0,
				long: scanned > SCAN_STEP,
			};
		}
		const reply = await call('resources/list', { ...request, limit: size, offset }, signal);
		const { resources: rows, scanned, notCompared, cursor } = reply;
		return { rows, scanned, notCompared, more: cursor !== null, long: scanned > SCAN_STEP };
	}

	async function walk(leaving: AbortSignal): Promise<Found> {
		stopper.current = new AbortController();
		const signal = AbortSignal.any([leaving, stopper.current.signal]);
		let at = Math.min(page, pageStarts.length - 1);
		let { after, scanned, notCompared } = pageStarts[at];
		let rows: Resource[] = [];
		let long = false;
		const found = (more: boolean): Found => ({
			rows: at === page ? rows : [],
			scanned,
			notCompared,
			more,
			long,
		});
		try {
			for (;;) {
				const step = { ...request, after, limit: size - rows.length, maxScanned: SCAN_STEP };
				const reply = await call('resources/list', step, signal);
				rows = [...rows, ...reply.resources];
				scanned += reply.scanned;
				notCompared += reply.notCompared ?? 0;
				if (reply.cursor === null) return found(false);
				after = reply.cursor;
				if (rows.length < size) long = true;
				else {
					pageStarts.splice(at + 1, Infinity, { after, scanned, notCompared });
					if (at === page) return found(true);
					[at, rows] = [at + 1, []];
				}
				setProgress({ found: found(false), signal });
			}
		} catch (error) {
			if (signal.aborted) return { ...found(false), stopped: true };
			throw error;
		} finally {
			setProgress((shown) => (shown?.signal === signal ? undefined : shown));
		}
	}

	const loaded = useLoad(
		filter.searching && !order.sortBy ? walk : jump,
		[searchId, page],
		(found) => !found?.long && !found?.stopped,
	);
	const running = progress?.signal.aborted ? undefined : progress?.found;
	return { ...loaded, running, stop: () => stopper.current.abort() };
}
