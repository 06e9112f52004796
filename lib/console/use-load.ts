import { useEffect, useRef, useState } from 'preact/hooks';
import { asProblem, type Problem } from './problem';

const LIVE_INTERVAL_MS = 2000;
const LONGEST_PAUSE_MS = 30_000;
const REFRESH = 'refresh';

/** Loads everything on the page again. */
export function refreshAll(): void {
	dispatchEvent(new Event(REFRESH));
}

/** Rows must not move from under selected text or an open pop-up. */
function readerIsBusy(): boolean {
	const selection = getSelection();
	const selecting = !selection?.isCollapsed && selection?.anchorNode?.parentElement?.closest('td');
	return !!selecting || document.querySelector('td :popover-open') !== null;
}

export const notLive = (): boolean => false;

export interface Loaded<Data> {
	/** It stays when a later update fails. */
	data?: Data;
	problem?: Problem;
}

/** Loads when `key` changes and on `refreshAll`, and keeps loading for as long as `live` agrees. */
export function useLoad<Data>(
	load: (signal: AbortSignal) => Promise<Data>,
	key: unknown[] = [],
	live: (data?: Data) => boolean = () => true,
): Loaded<Data> {
	const id = JSON.stringify(key);
	const [state, setState] = useState<Loaded<Data> & { id?: string }>({});
	const latestLoad = useRef(load);
	latestLoad.current = load;

	useEffect(() => {
		let request = new AbortController();
		let timer: number | undefined;
		const stop = (): void => {
			request.abort();
			clearTimeout(timer);
		};
		const tick = (): void => {
			if (document.hidden || readerIsBusy()) timer = window.setTimeout(tick, 500);
			else start();
		};
		const start = (): void => {
			stop();
			const { signal } = (request = new AbortController());
			const startedAt = performance.now();
			const settle = (outcome: Loaded<Data>): void => {
				if (signal.aborted) return;
				setState((old) => ({ id, data: old.id === id ? old.data : undefined, ...outcome }));
				// What is slow to load is loaded less often, so that an open page never weighs on n8n.
				const pause = Math.min(3 * (performance.now() - startedAt), LONGEST_PAUSE_MS);
				if (live(outcome.data)) timer = window.setTimeout(tick, Math.max(pause, LIVE_INTERVAL_MS));
			};
			latestLoad.current(signal).then(
				(data) => settle({ data }),
				(error: unknown) => settle({ problem: asProblem(error) }),
			);
		};
		start();
		addEventListener(REFRESH, start);
		return () => {
			stop();
			removeEventListener(REFRESH, start);
		};
	}, [id]);

	return state.id === id ? state : {};
}

export interface Action {
	busy: boolean;
	problem?: Problem;
	run: (work: () => Promise<unknown>) => void;
	clear: () => void;
}

/** Something the user set off. It runs once at a time, and keeps its problem to be shown. */
export function useAction(): Action {
	const [state, setState] = useState<{ busy: boolean; problem?: Problem }>({ busy: false });
	const running = useRef(false);
	const run = (work: () => Promise<unknown>): void => {
		if (running.current) return;
		running.current = true;
		setState({ busy: true });
		const settle = (problem?: Problem): void => {
			running.current = false;
			setState({ busy: false, problem });
		};
		Promise.resolve()
			.then(work)
			.then(
				() => settle(),
				(error: unknown) => settle(asProblem(error)),
			);
	};
	return { ...state, run, clear: () => setState({ busy: running.current }) };
}
