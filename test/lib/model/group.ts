// The rules of one group: how many at once, its rate and pause, and when it is handed out whole.
import { inHands, isOpen } from './facts';

export class Group {
	/** When each of its resources, or each whole burst, was handed out. */
	starts = [];
	pausedUntil = 0;
	/** The resource with which its superseded ones end. */
	latest = null;
	/** The last in line, as of the previous operation. */
	newest = null;

	constructor(
		private readonly model,
		readonly queue,
		readonly name,
	) {}

	get open() {
		const { queue, name } = this;
		return this.model.resources.filter((r) => r.queue === queue && r.group === name && isOpen(r));
	}
	/** Got by ID out of its turn, a resource is only locked. */
	get held() {
		return this.open.filter((r) => r.inTurn);
	}
	get waiting() {
		return this.open.filter((r) => !r.inTurn && !r.superseded && !this.model.isFree(r));
	}
	get superseded() {
		return this.open.filter((r) => r.superseded);
	}
	get inLine() {
		return this.open.filter((r) => this.model.isFree(r) && !r.superseded);
	}
	get ready() {
		const { inLine } = this;
		return inLine.slice(0, inLine[0] && this.limitFor(inLine[0]).room);
	}

	/** How many may start from `next` on, what stops more, and until when. */
	limitFor(next) {
		const { now, queues } = this.model;
		const { parallel, rate } = queues[this.queue].groups;
		const room = Math.max(0, parallel - this.held.length);
		if (room > 0 && this.pausedUntil > now) return { room: 0, until: this.pausedUntil };
		if (room > 0 && parallel === 1 && this.waiting[0]?.arrival < next.arrival)
			return { room: 0, cause: 'earlier' };
		const recent = this.starts.filter((at) => rate && at > now - rate.periodMs);
		const left = rate ? Math.max(0, rate.count - recent.length) : room;
		if (left >= room || recent.length === 0)
			return { room: Math.min(room, left), cause: 'parallel' };
		return { room: left, cause: 'rate', until: recent.slice(-rate.count)[0] + rate.periodMs };
	}

	isTurnOf(r) {
		if (r.inTurn) return true;
		const isOrdered = this.model.queues[this.queue].groups.parallel === 1;
		if (r.superseded || (isOrdered && this.inLine[0]?.arrival < r.arrival)) return false;
		return this.limitFor(r).room > 0;
	}

	get isThrottled() {
		const { inLine } = this;
		return inLine.length > this.ready.length && this.limitFor(inLine[0]).until !== undefined;
	}

	/** What a take of whole groups would get now, before tags are looked at. */
	burst({ quietMs, longestWaitMs, size }) {
		const { inLine, superseded } = this;
		const [[first], [gap], { now }] = [this.ready, this.waiting, this.model];
		const isComingBack = gap?.burst && gap.notBefore > now;
		if (!first || this.held.length > 0 || isComingBack) return [];
		const isDue =
			now - inLine.at(-1).cameAt >= quietMs ||
			now - (superseded[0] ?? first).createdAt >= longestWaitMs ||
			inLine.length + superseded.length >= size;
		return isDue ? inLine.filter((r) => !gap || r.arrival < gap.arrival) : [];
	}

	supersede(older, latest) {
		if (older.length === 0) return;
		for (const r of older) Object.assign(r, { superseded: true, wasLatest: false });
		if (!(this.latest?.arrival > latest.arrival)) this.latest = latest;
	}

	handOutAsLatest(latest) {
		for (const r of this.model.inOrder(this.queue))
			if (r.group === this.name && r.status === 'failed' && r.arrival < latest.arrival)
				r.overtaken ||= r.wasLatest;
		latest.wasLatest = true;
	}

	settle() {
		const { latest, model } = this;
		for (const r of this.open) r.inTurn &&= inHands(r);
		const hasLeft = latest && (!model.resources.includes(latest) || latest.group !== this.name);
		for (const r of this.superseded) {
			if (hasLeft) model.finish(r, 'failed');
			else if (!isOpen(latest)) model.finish(r, latest.status, latest.id);
		}
		if (this.superseded.length === 0) this.latest = null;
		this.newest = this.inLine.at(-1);
	}

	/** As `queue.groups()` lists it. With any ready it waits for 'a take', whichever reason is named. */
	view() {
		const [{ name, open, held, ready, inLine, pausedUntil }, { now }] = [this, this.model];
		const [{ cause, until }, [gap]] = [inLine[0] ? this.limitFor(inLine[0]) : {}, this.waiting];
		const [waitsFor, waitsUntil] = [
			pausedUntil > now && ['pause', pausedUntil],
			ready.length > 0 && ['a take'],
			cause && cause !== 'earlier' && [cause, until],
			gap?.notBefore > now && ['delay', gap.notBefore],
			gap && [this.model.awaitsOlder(gap) ? 'reference' : 'lock'],
			[null],
		].find(Boolean);
		return {
			name,
			open: open.length,
			held: held.length,
			ready: ready.length,
			waitsFor,
			waitsUntil,
		};
	}
}
