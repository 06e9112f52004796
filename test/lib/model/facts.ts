// What the model can tell from one resource alone.
export const KINDS = ['read', 'write'];
export const isOpen = (r) => r.status === 'new' || r.status === 'inProgress';
export const inHands = (r) =>
	r.taker !== null || KINDS.some((kind) => r.locks[kind] && !r.locks[kind].dated);
export const lockedAgainst = (r, kind, run) => Boolean(r.locks[kind]) && r.locks[kind].run !== run;
export const ownsUndated = (r, run) =>
	KINDS.some((kind) => r.locks[kind]?.run === run && !r.locks[kind].dated);

export function fits(r, { all, any, none }) {
	const has = (tag) => r.tags.includes(tag);
	return all.every(has) && !none.some(has) && (any.length === 0 || any.some(has));
}

export class Refusal extends Error {}
export function refuse(code) {
	throw new Refusal(code);
}
