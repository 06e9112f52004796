import { useEffect, useState } from 'preact/hooks';

/** The view lives in the address after `#`, because n8n's sandbox gives the page no storage. */
export type Params = Record<string, string | undefined>;

export interface Route {
	page: string;
	params: Params;
}

/** These go along from page to page. */
const LASTING = ['theme', 'queueColumns', 'resourceColumns', 'session'];
const CHANGED = 'routechange';

export function currentRoute(): Route {
	const [, page, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
	return { page: page || 'queues', params: Object.fromEntries(new URLSearchParams(query)) };
}

export function linkTo(page: string, params: Params = {}): string {
	const now = currentRoute().params;
	const lasting = Object.fromEntries(LASTING.map((name) => [name, now[name]]));
	const entries = Object.entries({ ...params, ...lasting, ...params });
	const query = new URLSearchParams(
		entries.filter((entry): entry is [string, string] => !!entry[1]),
	);
	return `#/${page}${query.size > 0 ? `?${query.toString()}` : ''}`;
}

export function goTo(page: string, params?: Params): void {
	location.hash = linkTo(page, params);
}

/** Changes part of the view without a step for the Back button. `undefined` removes a part. */
export function setParams(changes: Params): void {
	const { page, params } = currentRoute();
	history.replaceState(null, '', linkTo(page, { ...params, ...changes }));
	dispatchEvent(new Event(CHANGED));
}

let onLeaving: (() => void) | undefined;

/** Until the returned function is called, Back only calls `ask`, and a reload asks first. */
export function holdView(ask: () => void): () => void {
	onLeaving = ask;
	return () => (onLeaving = undefined);
}

addEventListener('beforeunload', (event) => onLeaving && event.preventDefault());
addEventListener('hashchange', ({ oldURL }) => {
	if (!onLeaving) return void dispatchEvent(new Event(CHANGED));
	history.pushState(null, '', oldURL);
	onLeaving();
});

export function useRoute(): Route {
	const [, setHash] = useState(location.hash);
	useEffect(() => {
		const update = (): void => setHash(location.hash);
		addEventListener(CHANGED, update);
		update();
		return () => removeEventListener(CHANGED, update);
	}, []);
	return currentRoute();
}
