// What Get Next hands out. Where the rules leave a choice, the model makes the one in `told`, which
// is what Redis answered, if that is among those allowed.
import { fits } from './facts';

/** One from a failed run is in no run's hands with another of its queue. */
function isBarred(model, run, queue) {
	const { alone } = model.queues[queue];
	if (alone.get(run)?.taker !== run) alone.delete(run);
	return model.isPaused(queue) || alone.has(run);
}

/** The one of `ready` that goes next, if any does. */
function choose(model, run, queue, ready, toldId) {
	const { groups, rotation, alone } = model.queues[queue];
	const heads = model.heads(queue).filter((r) => ready.includes(r));
	const allowed = groups.fair ? rotation.allowed(ready, heads) : ready.slice(0, 1);
	const next = allowed.find((r) => (toldId ? r.id === toldId : r.solo)) ?? allowed[0];
	if (!next || (next.solo && model.inOrder(queue).some((r) => r.taker === run))) return null;
	if (next.solo) alone.set(run, next);
	model.noteStart(next, heads);
	return next;
}

function hand(r, run, burst = null) {
	Object.assign(r, {
		status: 'inProgress',
		taker: run,
		locks: { read: { run }, write: { run } },
		touched: new Set(),
		inTurn: true,
		burst,
	});
	r.revoked.delete(run);
	if (r.retriedBy === run) r.retriedBy = null;
	return r.id;
}

export function take(model, run, queue, count, filter, told) {
	const taken = [];
	while (taken.length < count && !isBarred(model, run, queue)) {
		const ready = model.inOrder(queue).filter((r) => model.isReady(r) && fits(r, filter));
		const next = choose(model, run, queue, ready, told[taken.length]);
		if (!next) break;
		taken.push(hand(next, run));
	}
	return taken;
}

export function takeWhole(model, run, queue, gathering, filter, told) {
	if (isBarred(model, run, queue)) return [];
	const burstOf = (head) => {
		const all = head.group ? model.groupOf(head).burst(gathering) : [head];
		const end = all.findIndex((r) => !fits(r, filter));
		return end < 0 ? all : all.slice(0, end);
	};
	const bursts = new Map(model.heads(queue).map((head) => [head, burstOf(head)]));
	const due = [...bursts.keys()].filter((head) => bursts.get(head).length > 0);
	const toldId = due.find((head) => bursts.get(head).some(({ id }) => id === told[0]))?.id;
	const first = choose(model, run, queue, due, toldId ?? told[0]);
	if (!first) return [];
	const burst = bursts.get(first);
	if (!gathering.latestOnly || !first.group)
		return burst.map((r) => hand(r, run, first.group && first.id));
	const latest = burst.pop();
	model.groupOf(first).supersede(burst, latest);
	model.groupOf(first).handOutAsLatest(latest);
	if (first.solo) model.queues[queue].alone.set(run, latest);
	return [hand(latest, run)];
}
