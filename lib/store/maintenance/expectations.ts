/** What the indexes must say about a record, worked out here a second time to check the Lua. */

interface View {
	all: string[];
	any: string[];
	none: string[];
	building?: boolean;
	builtTo?: string;
	gathers?: object;
}

export interface Listener {
	events: Record<string, true>;
}

export interface QueueState {
	key: string;
	arrivals: number;
	held: number;
	completed: number;
	failed: number;
	cameFinished?: number;
	changedAt: number;
	timerAt?: number;
	retentionMs?: number;
	sweepAfter?: string;
	archive?: { completed: number; failed: number; step: number };
	createdAt: number;
	tagged?: boolean;
	groups?: { parallel: number; fair?: boolean; rate?: { count: number } };
	rotates?: boolean;
	unsettled?: boolean;
	views?: Record<string, View>;
	listeners?: Record<string, Listener>;
	overdueAfter?: number;
	eventsFor?: string;
}

interface RawLock {
	owner: string;
	run?: boolean;
	releaseAt?: number;
}

interface RawSplit extends Record<'token' | 'total' | 'completed' | 'failed' | 'skipped', number> {
	queueIds: string[];
	failFast?: boolean;
}

export interface RawRecord {
	id: string;
	arrival: number;
	status: string;
	open: boolean;
	rank: number;
	taker: string;
	since: number;
	reference: string;
	read?: RawLock;
	write?: RawLock;
	touched?: Record<string, string>;
	tags?: string[];
	group?: string;
	blocked?: boolean;
	supersededBy?: string;
	endedWith?: boolean;
	wasLatest?: boolean;
	aside?: string;
	parent?: string;
	member?: number;
	split?: RawSplit;
	ticket?: number;
	leads?: boolean;
	shares?: unknown;
	awaits?: boolean;
	tried?: string;
	retrying?: boolean;
	notBefore?: number;
	dueBy?: number;
	expiresAt?: number;
	files?: string;
}

/** A member that a key must have. Keys are named without the namespace's prefix. */
export interface Entry {
	kind: 'sorted' | 'set' | 'field' | 'pointer';
	key: string;
	member: string;
	score?: number;
	/** It may be missing too. */
	optional?: boolean;
	/** It may point to another resource. */
	anyOwner?: boolean;
}

export const TIMERS = ['retrying', 'deferred', 'expiring'];

export const archivedIn = (state: QueueState | null): number =>
	state?.archive ? state.archive.completed + state.archive.failed : 0;

export const queueIdOf = (id: string): string => id.split('-')[0];

/** Undefined for a record that cannot be read. */
export function readRecord(id: string, text: string): RawRecord | undefined {
	const parts = text.split('\0');
	const [status, rank, , , , , taker, since, reference, , extra] = parts;
	const open = status === 'new' || status === 'inProgress';
	if (parts.length !== 13 || !(open || status === 'completed' || status === 'failed')) return;
	try {
		const rare = (extra === '' ? {} : JSON.parse(extra)) as Partial<RawRecord>;
		const arrival = Number(id.split('-')[1]);
		return { ...rare, id, arrival, status, open, rank: +rank, taker, since: +since, reference };
	} catch {
		return undefined;
	}
}

/** The runs that have it in their hands. */
export function holdersOf({ taker, read, write }: RawRecord): string[] {
	const owners = [read, write].flatMap((lock) => (lock?.run && !lock.releaseAt ? lock.owner : []));
	return taker === '' ? owners : [taker, ...owners];
}

export function runsOf(record: RawRecord): string[] {
	return [
		...holdersOf(record),
		...Object.keys(record.touched ?? {}),
		...(record.tried ? [record.tried] : []),
	];
}

function sortableId(id: string): string {
	return id.slice(id.indexOf('-') + 1).replace(/^\d+/, (arrival) => arrival.padStart(10, '0'));
}

export const STAGES = ['held', 'ready', 'waiting', 'superseded', 'queued'] as const;

const isFree = ({ taker, read, write, notBefore, awaits, tried, aside }: RawRecord): boolean =>
	taker === '' && !read && !write && notBefore === undefined && !awaits && !tried && !aside;

export function stageOf(record: RawRecord): (typeof STAGES)[number] {
	if (record.supersededBy) return 'superseded';
	if (isFree(record)) return record.blocked ? 'queued' : 'ready';
	return !record.blocked && holdersOf(record).length > 0 ? 'held' : 'waiting';
}

const groupMember = (record: RawRecord): string =>
	`${record.group}\0${STAGES.indexOf(stageOf(record)) + 1}\0${sortableId(record.id)}`;

export const sharedMember = ({ id, reference, open }: RawRecord): string =>
	`${reference}\0${open ? 'open' : 'done'}\0${sortableId(id)}`;

/** The ID at the end of a `groupMember` or a `sharedMember`. */
export const idInMember = (queueId: string, member: string): string =>
	`${queueId}-${member.slice(member.lastIndexOf('\0') + 1).replace(/^0+/, '')}`;

function placeOf(record: RawRecord): string {
	if (!record.open) return record.status;
	const ready = isFree(record) && !record.blocked;
	if (record.status === 'new') return ready ? 'ready' : 'waiting';
	return ready ? 'resumed' : 'active';
}

function isInView(view: View, tags: string[]): boolean {
	// Lua writes an empty list as `{}`.
	const [all, any, none] = [view.all, view.any, view.none].map((list) => Object.values(list));
	const has = (tag: string): boolean => tags.includes(tag);
	return all.every(has) && !none.some(has) && (any.length === 0 || any.some(has));
}

function scoreIn(view: View, record: RawRecord, state: QueueState): number {
	const { rank, arrival, ticket = arrival, group, leads } = record;
	const isBehind = state.groups?.fair && group !== undefined && !leads;
	const order = state.rotates ? rank - arrival + (ticket % 4.5e9) + (isBehind ? 4.5e9 : 0) : rank;
	return view.gathers ? order - 9e9 : order;
}

export function entriesOf(record: RawRecord, state: QueueState): Entry[] {
	const { id, rank, reference, group, tags = [] } = record;
	const own = (name: string): string => `${queueIdOf(id)}:${name}`;
	const entries: Entry[] = [{ kind: 'field', key: own('values'), member: id }];
	const sorted = (name: string, score: number, member = id, optional = false): void =>
		void entries.push({ kind: 'sorted', key: own(name), member, score, optional });

	const place = placeOf(record);
	sorted(place, rank);
	for (const tag of tags) sorted(`tag:${place}:${tag}`, rank);
	if (record.member) sorted(`tag:${place}: child ${record.parent} ${record.member}`, rank);
	if (record.aside === 'review') sorted(`tag:${place}: review`, rank);
	if (place === 'failed' && record.endedWith)
		sorted(`tag:failed: with ${record.supersededBy}`, rank);
	if (place === 'failed' && record.wasLatest) sorted(`tag:failed: latest ${group}`, rank);
	if (record.files) entries.push({ kind: 'field', key: own('files'), member: id });
	if (record.status === 'completed')
		entries.push({ kind: 'field', key: own('results'), member: id, optional: true });
	if (reference !== '') {
		sorted('byReference', 0, `${reference}\0${id}`);
		if (record.status !== 'failed') {
			const anyOwner = Boolean(record.shares);
			entries.push({ kind: 'pointer', key: own('references'), member: reference, anyOwner });
			if (record.shares) sorted('shared', 0, sharedMember(record));
		}
	}
	if (!record.open) {
		if (state.retentionMs ?? state.archive)
			sorted('finished', record.since, id, state.sweepAfter !== undefined);
		return entries;
	}

	if (place === 'ready' || place === 'resumed') {
		if ((record.arrival - rank) / 9e9 >= 100) sorted('prioritized', record.arrival);
		for (const [name, view] of Object.entries(state.views ?? {})) {
			const unreached = view.building && rank > Number(view.builtTo ?? -Infinity);
			if (isInView(view, tags) && !(view.gathers && group !== undefined))
				sorted(`view:${name}`, scoreIn(view, record, state), id, unreached);
		}
	}
	const times = [record.notBefore, record.read?.releaseAt, record.write?.releaseAt];
	const liftsAt = Math.min(...times.map((time) => time ?? Infinity));
	if (liftsAt < Infinity) sorted(record.retrying ? 'retrying' : 'deferred', liftsAt);
	if (
		record.expiresAt !== undefined &&
		holdersOf(record).length === 0 &&
		record.aside !== 'children'
	)
		sorted('expiring', record.expiresAt);
	if (record.dueBy !== undefined) sorted('due', record.dueBy);
	if (group !== undefined) sorted('groups', 0, groupMember(record));
	for (const run of runsOf(record)) entries.push({ kind: 'set', key: `held:${run}`, member: id });
	return entries;
}

export const awaitedBy = ({ total, completed, failed, skipped }: RawSplit): number =>
	total - completed - failed - skipped;

const hasToWait = ({ split }: RawRecord): boolean =>
	split !== undefined && awaitedBy(split) > 0 && !(split.failFast && split.failed > 0);

/** What is wrong with a record that needs no look at the indexes. */
export function faultsOf(record: RawRecord, state: QueueState): string[] {
	const { arrival, rank, open, status, taker } = record;
	const faults: Array<string | false> = [
		!(arrival <= state.arrivals) && "is newer than the queue's count of arrivals",
		(arrival - rank) % 9e9 !== 0 && 'has a rank that does not fit its arrival',
		taker !== '' && status !== 'inProgress' && `is taken, yet ${status}`,
		record.aside !== undefined &&
			(status !== 'inProgress' || taker !== '') &&
			`is set aside, yet taken or ${status}`,
		record.aside === 'children' && !hasToWait(record) && 'waits for children that have decided it',
		!open && runsOf(record).length > 0 && 'is finished, yet tied to a run',
		record.tags !== undefined && !state.tagged && 'has tags, but its queue is marked as untagged',
	];
	return faults.filter((fault) => fault !== false);
}
