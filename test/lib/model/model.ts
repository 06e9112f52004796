// The rules of the queues, restated as plainly as possible and with no index.
import { inHands, isOpen, KINDS, lockedAgainst, ownsUndated, refuse } from './facts';
import { Group } from './group';
import { Guards } from './guards';
import { Rotation } from './rotation';

const newQueue = (id) => ({
	id,
	arrivals: 0,
	max: 2,
	paused: false,
	pausedUntil: 0,
	groups: { parallel: 1, fair: false, rate: null },
	byName: new Map(),
	rotation: new Rotation(),
	/** By run, the resource from a failed run that it has taken. */
	alone: new Map(),
});

export class Model {
	now = Date.UTC(2040, 0);
	resources = [];
	guards = new Guards();
	queues = { A: newQueue('Q1'), B: newQueue('Q2') };

	inOrder(queue) {
		return this.resources.filter((r) => r.queue === queue).sort((a, b) => b.priority - a.priority);
	}

	groupOf({ queue, group }) {
		const { byName } = this.queues[queue];
		if (!byName.has(group)) byName.set(group, new Group(this, queue, group));
		return byName.get(group);
	}

	groupsIn(queue) {
		return [...this.queues[queue].byName.values()];
	}

	awaitsOlder(r) {
		return (this.sharing(r.queue, r.reference).find(isOpen) ?? r) !== r;
	}

	/** Only its group could keep it from being ready. */
	isFree(r) {
		const isLocked = r.taker || r.locks.read || r.locks.write;
		return isOpen(r) && !isLocked && !(r.notBefore > this.now) && !this.awaitsOlder(r);
	}

	isReady(r) {
		return this.isFree(r) && (!r.group || this.groupOf(r).ready.includes(r));
	}

	isInTurn(r) {
		return !this.awaitsOlder(r) && (!r.group || this.groupOf(r).isTurnOf(r));
	}

	isPaused(queue) {
		return this.queues[queue].paused || this.queues[queue].pausedUntil > this.now;
	}

	/** In queue order, the oldest ready resource of each group, and those with no group. */
	heads(queue) {
		const firsts = this.groupsIn(queue).map(({ ready }) => ready[0]);
		return this.inOrder(queue).filter((r) => (r.group ? firsts.includes(r) : this.isFree(r)));
	}

	noteStart(r, rivals) {
		const { rotation, groups } = this.queues[r.queue];
		rotation.noteServed(r, rivals);
		if (r.group && groups.rate) this.groupOf(r).starts.push(this.now);
	}

	/** What happens by itself after each operation. */
	settle() {
		this.guards.settle();
		const settleGroups = () => {
			for (const r of this.resources) if (r.group) this.groupOf(r);
			for (const name of Object.keys(this.queues))
				for (const group of this.groupsIn(name)) group.settle();
		};
		settleGroups();
		for (const r of this.resources)
			if (isOpen(r) && r.expiresAt && r.expiresAt <= this.now && !inHands(r))
				this.finish(r, 'failed');
		// Twice, since those that end with another can free a follow-up in any group.
		settleGroups();
		settleGroups();
		for (const [name, { rotation, groups }] of Object.entries(this.queues))
			rotation.keepOnly(groups.fair ? this.heads(name) : []);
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
		return items.map(({ value, reference, ifExists, priority, tags, group, ...times }) => {
			const fresh = {
				value,
				priority,
				tags,
				group,
				parentId,
				attempt: 1,
				left: this.queues[queue].max,
				...times,
				cameAt: this.now,
				solo: false,
				burst: null,
				superseded: false,
				wasLatest: false,
				inTurn: false,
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
				Object.assign(blocker, fresh, {
					leftBy: null,
					unseenBy: blocker.leftBy ?? blocker.unseenBy,
				});
				// It keeps its place, but the group is no longer quiet.
				const newest = group && this.groupOf(blocker).newest;
				if (newest) newest.cameAt = this.now;
				return { id: blocker.id, created: false, replaced: true };
			}
			const [failed] = this.resources
				.filter((r) => reference && r.queue === queue && r.reference === reference)
				.sort((a, b) => (a.id < b.id ? -1 : 1));
			const earlier = blocker ?? (['replace', 'addAgain'].includes(ifExists) && failed);
			if (earlier) earlier.shares = true;
			const arrival = ++this.queues[queue].arrivals;
			const id = `${this.queues[queue].id}-${arrival}`;
			this.resources.push({
				...fresh,
				id,
				arrival,
				createdAt: this.now,
				queue,
				reference,
				shares: Boolean(earlier),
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

	canGet(r, run, locks) {
		return !lockedAgainst(r, 'read', run) && !(locks.write && lockedAgainst(r, 'write', run));
	}

	touch(r, run) {
		r.status = 'inProgress';
		if (r.taker !== run) r.touched.add(run);
		if (r.retriedBy === run) r.retriedBy = null;
	}

	get(r, run, locks) {
		const isTurn = r.group && !r.inTurn && this.isInTurn(r);
		this.touch(r, run);
		for (const kind of KINDS)
			if (locks[kind])
				r.locks[kind] = { run, dated: locks[kind] === 'dated' || r.locks[kind]?.dated };
		if (isTurn && inHands(r)) {
			r.inTurn = true;
			this.noteStart(r);
		}
		return r.id;
	}

	getById(run, r, locks) {
		if (!isOpen(r)) return null;
		if (r.revoked.has(run)) refuse('revoked');
		return this.canGet(r, run, locks) ? this.get(r, run, locks) : refuse('locked');
	}

	getByValue(run, queue, least, locks) {
		const locking = locks.read || locks.write;
		if (locking && this.isPaused(queue)) return null;
		const found = this.inOrder(queue).find(
			(r) =>
				isOpen(r) &&
				r.value >= least &&
				this.canGet(r, run, locks) &&
				!r.revoked.has(run) &&
				(!locking || this.isInTurn(r)),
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

	handBack(r, run) {
		if (r.taker === run) Object.assign(r, { status: 'new', solo: false });
		this.letGo(r, run);
		r.leftBy = run;
		if (r.unseenBy === run) r.unseenBy = null;
	}

	unlock(run, r, lock) {
		if (r.revoked.has(run)) refuse('revoked');
		const owned = () => KINDS.filter((kind) => r.locks[kind]?.run === run);
		const named = KINDS.filter((kind) => r.locks[kind] && (lock === 'both' || lock === kind));
		if (named.length > 0 && named.every((kind) => lockedAgainst(r, kind, run))) refuse('locked');
		if (lock === 'both' ? owned().length === 0 && !r.touched.has(run) : !owned().includes(lock))
			return;
		for (const kind of owned()) if (lock === 'both' || lock === kind) delete r.locks[kind];
		if (owned().length === 0) this.handBack(r, run);
	}

	finish(r, status, endedWith) {
		Object.assign(r, {
			status,
			taker: null,
			locks: {},
			notBefore: null,
			inTurn: false,
			wasLatest: r.wasLatest && status === 'failed',
			endedWith,
			leftBy: null,
			unseenBy: null,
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
		if (r.expiresAt && r.expiresAt <= this.now && !inHands(r)) this.finish(r, 'failed');
	}

	requireClosable(run, r, holdBack) {
		if (r.status === 'new' && r.unseenBy === run) refuse('conflict');
		if (holdBack === 'group' && !r.group) refuse('invalidInput');
		if (lockedAgainst(r, 'write', run) || (r.taker && r.taker !== run)) refuse('locked');
	}

	close(run, r, how, children) {
		if (r.revoked.has(run)) refuse('revoked');
		if (!isOpen(r) || r.retriedBy === run) {
			return how === r.status || (how === 'retry' && r.status !== 'completed')
				? this.handOff(run, r, children, how === 'retry')
				: refuse('contradiction');
		}
		this.requireClosable(run, r);
		if (how === 'retry') this.spendAttempt(r, run);
		else this.finish(r, how);
		if (isOpen(r)) r.retriedBy = run;
		return this.handOff(run, r, children, false);
	}

	postpone(run, r, delayMs, holdBack) {
		if (r.revoked.has(run)) refuse('revoked');
		if (!isOpen(r)) refuse('resourceFinished');
		this.requireClosable(run, r, holdBack);
		this.handBack(r, run);
		Object.assign(r, { status: 'new', notBefore: this.now + delayMs });
		if (!holdBack) return;
		const paused = holdBack === 'group' ? this.groupOf(r) : this.queues[r.queue];
		paused.pausedUntil = Math.max(paused.pausedUntil, r.notBefore);
	}

	resume(queue) {
		Object.assign(this.queues[queue], { paused: false, pausedUntil: 0 });
	}

	resumeGroup(queue, name) {
		const group = this.groupOf({ queue, group: name });
		const wasPaused = group.pausedUntil > this.now;
		group.pausedUntil = 0;
		return wasPaused;
	}

	setGroups(queue, settings) {
		const { rate } = Object.assign(this.queues[queue].groups, settings);
		if (!rate) for (const group of this.groupsIn(queue)) group.starts = [];
	}

	isReferenceReused(r) {
		const other = this.blocker(r.queue, r.reference) ?? r;
		const cameAfter =
			r.shares && other.shares && this.resources.indexOf(other) < this.resources.indexOf(r);
		return other !== r && !cameAfter;
	}

	putBack(latest) {
		if (latest.superseded || latest.overtaken) refuse('superseded');
		if (this.isReferenceReused(latest)) refuse('referenceReused');
		this.reopen(latest);
		for (const r of this.inOrder(latest.queue)) {
			if (r.status !== 'failed' || r.endedWith !== latest.id) continue;
			r.endedWith = undefined;
			if (this.isReferenceReused(r)) continue;
			this.reopen(r);
			this.groupOf(r).supersede([r], latest);
		}
	}

	reopen(r) {
		Object.assign(r, {
			status: 'new',
			attempt: 1,
			left: this.queues[r.queue].max,
			endedWith: undefined,
		});
		if (r.expiresAt <= this.now) r.expiresAt = null;
	}

	retry(r) {
		return r.status === 'failed' ? this.putBack(r) : refuse('notFailed');
	}

	delete(run, r) {
		if (r.revoked.has(run)) refuse('revoked');
		const readHeld = lockedAgainst(r, 'read', run) && !r.locks.read.dated;
		if (lockedAgainst(r, 'write', run) || readHeld || (r.taker && r.taker !== run))
			refuse('locked');
		r.taker = null;
		this.resources.splice(this.resources.indexOf(r), 1);
	}

	/** A person's "back to the queue". */
	requeue(r) {
		if (!isOpen(r)) this.putBack(r);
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
		this.guards.end(run);
		const anotherWrites = ({ locks: { write } }) => write && !write.dated && write.run !== run;
		const held = this.resources.filter(
			(r) =>
				r.taker === run ||
				(!r.taker && r.touched.has(run) && ownsUndated(r, run) && !anotherWrites(r)),
		);
		const touched = this.resources.filter((r) => r.touched.has(run) && !inHands(r));
		// A group that was taken whole fails as one.
		const units = new Map(this.resources.map((r) => [r, (r.taker && r.burst) || r.id]));
		const unitsIn = (list) => [...new Set(list.map((r) => units.get(r)))];
		const suspects = unitsIn(held.length > 0 ? held : touched);
		const taken = held.filter((r) => r.taker === run);
		for (const r of [...held, ...touched]) {
			const company = unitsIn(taken.filter((other) => !r.solo || other.queue === r.queue));
			if (outcome !== 'succeeded' && company.length > 1) {
				if (r.taker === run) Object.assign(r, { status: 'new', solo: true });
			} else if (outcome === 'rejected' && suspects.length === 1 && suspects[0] === units.get(r))
				this.finish(r, 'failed');
			else if (outcome !== 'succeeded' || r.taker === run) this.spendAttempt(r, run);
		}
		for (const r of this.resources) this.letGo(r, run);
	}
}
