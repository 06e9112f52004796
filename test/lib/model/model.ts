// The rules of the queues, restated as plainly as possible and with no index.
const KINDS = ['read', 'write'];
const isOpen = (r) => r.status === 'new' || r.status === 'inProgress';
const inHands = (r) =>
	r.taker !== null || KINDS.some((kind) => r.locks[kind] && !r.locks[kind].dated);
const lockedAgainst = (r, kind, run) => Boolean(r.locks[kind]) && r.locks[kind].run !== run;
const ownsUndated = (r, run) =>
	KINDS.some((kind) => r.locks[kind]?.run === run && !r.locks[kind].dated);

export class Refusal extends Error {}
function refuse(code) {
	throw new Refusal(code);
}

export class Model {
	resources = [];
	queues = {
		A: { id: 'Q1', arrivals: 0, max: 2, paused: false },
		B: { id: 'Q2', arrivals: 0, max: 2, paused: false },
	};
	turns = new Map();

	inOrder(queue) {
		return this.resources.filter((r) => r.queue === queue).sort((a, b) => b.priority - a.priority);
	}

	isBlocked(r) {
		const first = this.sharing(r.queue, r.reference).find(isOpen) ?? r;
		return first !== r || (r.group !== null && this.turns.get(`${r.queue} ${r.group}`) !== r);
	}

	isReady(r) {
		return (
			isOpen(r) && !r.taker && !r.locks.read && !r.locks.write && !r.delayed && !this.isBlocked(r)
		);
	}

	/** What happens by itself after each operation. */
	settle() {
		for (const r of this.resources)
			if (isOpen(r) && r.expired && !inHands(r)) this.finish(r, 'failed');
		const turns = new Map(
			[...this.turns].filter(([, r]) => this.resources.includes(r) && isOpen(r) && inHands(r)),
		);
		for (const r of this.resources.filter((one) => isOpen(one) && one.group !== null)) {
			if (!turns.has(`${r.queue} ${r.group}`)) turns.set(`${r.queue} ${r.group}`, r);
		}
		this.turns = turns;
	}

	/** Oldest first. */
	sharing(queue, reference) {
		return this.resources.filter(
			(r) => reference && r.queue === queue && r.reference === reference && r.status !== 'failed',
		);
	}

	blocker(queue, reference) {
		const all = this.sharing(queue, reference);
		return all.findLast(isOpen) ?? all.at(-1);
	}

	create(queue, items, parentId = null) {
		return items.map(({ value, reference, ifExists, priority, tags, group, when }) => {
			const fresh = {
				value,
				priority,
				tags,
				group,
				parentId,
				attempt: 1,
				left: this.queues[queue].max,
				delayed: when === 'later',
				expired: when === 'expired',
				solo: false,
			};
			const blocker = this.blocker(queue, reference);
			const open = blocker && isOpen(blocker);
			if (blocker && ifExists !== 'replace' && (open || ifExists !== 'addAgain'))
				return { id: blocker.id, created: false };
			if (
				open &&
				blocker.status === 'new' &&
				!blocker.locks.read &&
				!blocker.locks.write &&
				blocker.touched.size === 0
			) {
				Object.assign(blocker, fresh);
				return { id: blocker.id, created: false, replaced: true };
			}
			if (blocker) blocker.shares = true;
			const id = `${this.queues[queue].id}-${++this.queues[queue].arrivals}`;
			this.resources.push({
				...fresh,
				id,
				queue,
				reference,
				shares: Boolean(blocker),
				status: 'new',
				taker: null,
				locks: {},
				touched: new Set(),
				revoked: new Set(),
				retriedBy: null,
				handOffs: new Set(),
			});
			return open ? { id, created: true, followUp: true } : { id, created: true };
		});
	}

	take(run, queue, count, { all, any, none }) {
		const has = (r) => (tag) => r.tags.includes(tag);
		const fits = (r) =>
			all.every(has(r)) && !none.some(has(r)) && (any.length === 0 || any.some(has(r)));
		const inHand = this.inOrder(queue).filter((r) => r.taker === run);
		const ready = this.inOrder(queue).filter((r) => this.isReady(r) && fits(r));
		// One from a failed batch is in no run's hands with another of its queue.
		const firstSolo = ready.findIndex((r) => r.solo);
		const room = firstSolo > 0 ? firstSolo : firstSolo < 0 ? count : inHand.length > 0 ? 0 : 1;
		const isBarred = this.queues[queue].paused || inHand.some((r) => r.solo);
		const taken = isBarred ? [] : ready.slice(0, Math.min(room, count));
		for (const r of taken) {
			Object.assign(r, {
				status: 'inProgress',
				taker: run,
				locks: { read: { run }, write: { run } },
				touched: new Set(),
			});
			r.revoked.delete(run);
			if (r.retriedBy === run) r.retriedBy = null;
		}
		return taken.map(({ id }) => id);
	}

	canGet(r, run, locks) {
		return !lockedAgainst(r, 'read', run) && !(locks.write && lockedAgainst(r, 'write', run));
	}

	touch(r, run) {
		r.status = 'inProgress';
		if (r.taker !== run) r.touched.add(run);
		if (r.retriedBy === run) r.retriedBy = null;
	}

	get(r, run, locks) {
		this.touch(r, run);
		for (const kind of KINDS)
			if (locks[kind])
				r.locks[kind] = { run, dated: locks[kind] === 'dated' || r.locks[kind]?.dated };
		return r.id;
	}

	getById(run, r, locks) {
		if (!isOpen(r)) return null;
		if (r.revoked.has(run)) refuse('revoked');
		return this.canGet(r, run, locks) ? this.get(r, run, locks) : refuse('locked');
	}

	getByValue(run, queue, least, locks) {
		const locking = locks.read || locks.write;
		if (locking && this.queues[queue].paused) return null;
		const found = this.inOrder(queue).find(
			(r) =>
				isOpen(r) &&
				r.value >= least &&
				this.canGet(r, run, locks) &&
				!r.revoked.has(run) &&
				!(locking && this.isBlocked(r)),
		);
		return found ? this.get(found, run, locks) : null;
	}

	modify(run, r, changes) {
		if (r.revoked.has(run)) refuse('revoked');
		if (!isOpen(r)) refuse('resourceFinished');
		if (lockedAgainst(r, 'write', run)) refuse('locked');
		this.touch(r, run);
		Object.assign(r, changes);
	}

	letGo(r, run) {
		if (r.taker === run) r.taker = null;
		for (const kind of KINDS)
			if (r.locks[kind]?.run === run && !r.locks[kind].dated) delete r.locks[kind];
		r.touched.delete(run);
	}

	unlock(run, r, lock) {
		if (r.revoked.has(run)) refuse('revoked');
		const owned = () => KINDS.filter((kind) => r.locks[kind]?.run === run);
		const named = KINDS.filter((kind) => r.locks[kind] && (lock === 'both' || lock === kind));
		if (named.length > 0 && named.every((kind) => lockedAgainst(r, kind, run))) refuse('locked');
		if (lock !== 'both' && !owned().includes(lock)) return;
		for (const kind of owned()) if (lock === 'both' || lock === kind) delete r.locks[kind];
		if (owned().length > 0) return;
		if (r.taker === run) Object.assign(r, { status: 'new', solo: false });
		this.letGo(r, run);
	}

	finish(r, status) {
		Object.assign(r, {
			status,
			taker: null,
			locks: {},
			delayed: false,
			touched: new Set(),
			retriedBy: null,
			solo: false,
			handOffs: new Set(),
		});
	}

	handOff(run, r, children, isRepeatedRetry) {
		const key = JSON.stringify(children.map(({ value, reference }) => [value, reference]));
		const isOthers = r.handOffs.size > 0 && r.handedOffBy !== run;
		if (
			isOpen(r) ||
			r.handOffs.has(key) ||
			(isRepeatedRetry && (isOthers || r.handOffs.size === 0))
		)
			return [];
		if (isOthers) refuse('contradiction');
		r.handOffs.add(key);
		r.handedOffBy = run;
		return this.create('B', children, r.id);
	}

	spendAttempt(r, run) {
		if (--r.left === 0) return this.finish(r, 'failed');
		this.letGo(r, run);
		Object.assign(r, { status: 'new', attempt: r.attempt + 1 });
	}

	close(run, r, how, children) {
		if (r.revoked.has(run)) refuse('revoked');
		if (how === 'postpone' && !isOpen(r)) refuse('resourceFinished');
		if (how !== 'postpone' && (!isOpen(r) || r.retriedBy === run)) {
			return how === r.status || (how === 'retry' && r.status !== 'completed')
				? this.handOff(run, r, children, how === 'retry')
				: refuse('contradiction');
		}
		if (lockedAgainst(r, 'write', run) || (r.taker && r.taker !== run)) refuse('locked');
		if (how === 'postpone') {
			if (r.taker === run) r.solo = false;
			this.letGo(r, run);
			Object.assign(r, { status: 'new', delayed: true });
		} else if (how === 'retry') {
			this.spendAttempt(r, run);
			if (isOpen(r)) r.retriedBy = run;
		} else {
			this.finish(r, how);
		}
		return this.handOff(run, r, children, false);
	}

	reopen(r) {
		const other = this.blocker(r.queue, r.reference) ?? r;
		const cameAfter =
			r.shares && other.shares && this.resources.indexOf(other) < this.resources.indexOf(r);
		if (other !== r && !cameAfter) refuse('referenceReused');
		Object.assign(r, { status: 'new', attempt: 1, left: this.queues[r.queue].max, expired: false });
	}

	retry(r) {
		return r.status === 'failed' ? this.reopen(r) : refuse('notFailed');
	}

	delete(run, r) {
		if (r.revoked.has(run)) refuse('revoked');
		const readHeld = lockedAgainst(r, 'read', run) && !r.locks.read.dated;
		if (lockedAgainst(r, 'write', run) || readHeld || (r.taker && r.taker !== run))
			refuse('locked');
		this.resources.splice(this.resources.indexOf(r), 1);
	}

	/** A person's "back to the queue". */
	requeue(r) {
		if (!isOpen(r)) this.reopen(r);
		if (r.status !== 'new') r.touched.clear();
		for (const lock of Object.values(r.locks)) {
			r.revoked.add(lock.run);
			r.touched.delete(lock.run);
		}
		Object.assign(r, { status: 'new', taker: null, locks: {} });
	}

	setMaxAttempts(queue, max) {
		if (this.queues[queue].max === max) return;
		this.queues[queue].max = max;
		for (const r of this.inOrder(queue).filter(isOpen)) r.left = max;
	}

	end(run, outcome) {
		const anotherWrites = ({ locks: { write } }) => write && !write.dated && write.run !== run;
		const held = this.resources.filter(
			(r) =>
				r.taker === run ||
				(!r.taker && r.touched.has(run) && ownsUndated(r, run) && !anotherWrites(r)),
		);
		const touched = this.resources.filter((r) => r.touched.has(run) && !inHands(r));
		const candidates = held.length > 0 ? held : touched;
		const taken = held.filter((r) => r.taker === run);
		for (const r of [...held, ...touched]) {
			const company = taken.filter((other) => !r.solo || other.queue === r.queue);
			if (outcome !== 'succeeded' && company.length > 1) {
				if (r.taker === run) Object.assign(r, { status: 'new', solo: true });
			} else if (outcome === 'rejected' && candidates.length === 1 && candidates[0] === r)
				this.finish(r, 'failed');
			else if (outcome !== 'succeeded' || r.taker === run) this.spendAttempt(r, run);
		}
		for (const r of this.resources) this.letGo(r, run);
	}

	view(queue) {
		const all = this.inOrder(queue);
		const count = (test) => all.filter(test).length;
		return {
			resources: all.map(
				({
					id,
					value,
					reference,
					priority,
					tags,
					group,
					parentId,
					status,
					attempt,
					left,
					taker,
					locks,
				}) => ({
					id,
					value,
					reference,
					priority,
					tags,
					group,
					parentId,
					status,
					attempt,
					attemptsLeft: left,
					takenBy: taker,
					locks: KINDS.map((kind) =>
						locks[kind] ? `${locks[kind].run} ${Boolean(locks[kind].dated)}` : null,
					),
				}),
			),
			counts: {
				...Object.fromEntries(
					['new', 'inProgress', 'completed', 'failed'].map((status) => [
						status,
						count((r) => r.status === status),
					]),
				),
				total: all.length,
				ready: count((r) => this.isReady(r)),
				held: count(inHands),
				delayed: count((r) => r.delayed || KINDS.some((kind) => r.locks[kind]?.dated)),
				retrying: 0,
				inReview: 0,
				throttledGroups: 0,
				overdue: 0,
			},
		};
	}
}
