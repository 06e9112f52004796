import {
	entriesOf,
	faultsOf,
	holdersOf,
	readRecord,
	runsOf,
	sharedMember,
	TIMERS,
	type Entry,
	type QueueState,
	type RawRecord,
} from './expectations';
import { inspect, pages, type Command, type Namespace } from './inspector';
import { familyProbes } from './verify-family';

export interface Findings {
	problem(text: string): void;
	/** A check that could not be made, because the data kept changing. */
	skipped(text: string): void;
}

/** A read, and what is wrong with the record if the answer does not pass. */
export type Probe = [command: Command, passes: (answer: unknown) => boolean, fault: string];
type Texts = Array<string | null>;

export const PAGE = 250;
const MAX_TAGS_AT_ONCE = 1000;
const MAX_READINGS = 20;
const MAX_COUNTED_AT_ONCE = 2000;

const READ_ENTRY = { sorted: 'ZSCORE', set: 'SISMEMBER', field: 'HEXISTS', pointer: 'HGET' };

export function readEntry(prefix: string, entry: Pick<Entry, 'kind' | 'key' | 'member'>): Command {
	return [READ_ENTRY[entry.kind], prefix + entry.key, entry.member];
}

export const isAbsent = (answer: unknown): boolean => answer === null || answer === 0;

/** From each record of a queue to the indexes. Returns how many records it saw. */
export async function verifyRecords(
	namespace: Namespace,
	queueId: string,
	findings: Findings,
	unbuiltNames: string[],
): Promise<number> {
	const recordsKey = `${namespace.keys.prefix}${queueId}:records`;
	const [before, [seconds, micros]] = await inspect<[string | null, string[]]>(namespace, [
		['STATE', queueId],
		['TIME'],
	]);
	if (!before) return 0;
	const unbuilt = unbuiltNames.map((name) => `${queueId}:${name}`);

	const inHands = new Set<string>();
	let seen = 0;
	let state = JSON.parse(before) as QueueState;
	for await (let pending of recordPages(namespace, recordsKey)) {
		seen += pending.size;
		for (const [id, text] of pending) if (isInHands(id, text)) inHands.add(id);

		for (let reading = 0; reading < MAX_READINGS && pending.size > 0; reading++)
			({ pending, state } = await verifyPage(
				namespace,
				queueId,
				pending,
				state,
				findings,
				unbuilt,
			));
		if (pending.size > 0) findings.skipped(`${pending.size} resources of ${queueId} kept changing`);
	}

	// A change in the millisecond of the first reading would not show in `changedAt`.
	const startedAt = Number(seconds) * 1000 + Math.floor(Number(micros) / 1000);
	await verifyCounters(namespace, queueId, { startedAt, inHands: inHands.size }, findings);
	return seen;
}

/** Each tag and each queue of children is a probe, so a page of records with many is cut short. */
async function* recordPages(
	namespace: Namespace,
	key: string,
): AsyncGenerator<Map<string, string>> {
	const scan = (cursor: string, count: number): Command => ['HSCAN', key, cursor, 'COUNT', count];
	for await (const items of pages(namespace, scan, PAGE)) {
		let [page, tags] = [new Map<string, string>(), 0];
		for (let at = 0; at < items.length; at += 2) {
			page.set(items[at], items[at + 1]);
			const record = readRecord(items[at], items[at + 1]);
			tags += (record?.tags?.length ?? 0) + (record?.split?.queueIds.length ?? 0);
			if (tags < MAX_TAGS_AT_ONCE && at + 2 < items.length) continue;
			yield page;
			[page, tags] = [new Map(), 0];
		}
	}
}

function isInHands(id: string, text: string | null): boolean {
	const record = text === null ? undefined : readRecord(id, text);
	return record !== undefined && holdersOf(record).length > 0;
}

/** The settings that decide which indexes a record belongs to. */
const shapeOf = ({
	views,
	retentionMs,
	sweepAfter,
	rotates,
	groups,
	archive,
}: QueueState): string =>
	JSON.stringify([views, retentionMs, Boolean(archive), sweepAfter, rotates, groups]);

/** The records are read again in the same step as the indexes. Those that changed are returned. */
async function verifyPage(
	namespace: Namespace,
	queueId: string,
	texts: Map<string, string>,
	assumed: QueueState,
	findings: Findings,
	unbuilt: string[],
): Promise<{ pending: Map<string, string>; state: QueueState }> {
	const { prefix } = namespace.keys;
	const checks = [...texts].map(([id, text]) => {
		const record = readRecord(id, text);
		const entries = record
			? entriesOf(record, assumed).filter(({ key }) => !unbuilt.includes(key))
			: [];
		return { id, text, record, entries, probes: record ? probesOf(prefix, record, entries) : [] };
	});
	const [stateText, current, ...answers] = await inspect<[string | null, Texts, ...unknown[]]>(
		namespace,
		[
			['STATE', queueId],
			['HMGET', `${prefix}${queueId}:records`, ...texts.keys()],
			...checks.flatMap(({ probes }) => probes.map(([command]) => command)),
		],
	);
	const pending = new Map<string, string>();
	if (!stateText) return { pending, state: assumed };

	const state = JSON.parse(stateText) as QueueState;
	const reshaped = shapeOf(state) !== shapeOf(assumed);
	let next = 0;
	checks.forEach(({ id, text, record, entries, probes }, position) => {
		const own = answers.slice(next, (next += probes.length));
		const now = current[position];
		if (now === null) return;
		if (now !== text || reshaped) return void pending.set(id, now);
		if (!record) return findings.problem(`${id} has a record that cannot be read`);

		const faults = faultsOf(record, state);
		probes.forEach(([, passes, fault], index) => passes(own[index]) || faults.push(fault));
		const isTimer = ({ key }: Entry): boolean => TIMERS.includes(key.slice(queueId.length + 1));
		if (entries.some((entry) => isTimer(entry) && entry.score! < (state.timerAt ?? Infinity)))
			faults.push("comes due before its queue's timer");
		for (const fault of faults) findings.problem(`${id} ${fault}`);
	});
	return { pending, state };
}

function probesOf(prefix: string, record: RawRecord, entries: Entry[]): Probe[] {
	const { id } = record;
	const own = (name: string): string => `${prefix}${id.split('-')[0]}:${name}`;
	const probes = entries.map((entry): Probe => {
		const wanted = { sorted: entry.score, set: 1, field: 1, pointer: id }[entry.kind];
		return [
			readEntry(prefix, entry),
			(answer) =>
				isAbsent(answer)
					? Boolean(entry.optional)
					: entry.anyOwner || (entry.kind === 'sorted' ? Number(answer) : answer) === wanted,
			`is missing or misplaced in ${entry.key}`,
		];
	});
	for (const run of new Set(runsOf(record))) {
		const exists = ['HEXISTS', `${prefix}runs`, run];
		probes.push([exists, (found) => found === 1, `is tied to the run ${run}, which is gone`]);
	}
	if (record.files?.startsWith('[')) {
		const files = JSON.parse(record.files) as Array<{ size: number }>;
		const bytes = files.reduce((sum, file) => sum + file.size, 0);
		probes.push([['HSTRLEN', own('files'), id], (n) => n === bytes, 'has files of the wrong size']);
	}
	if (record.open && record.shares) {
		probes.push([
			['ZRANGEBYLEX', own('shared'), `[${record.reference}\0open`, '+', 'LIMIT', 0, 1],
			(first) => ((first as string[])[0] === sharedMember(record)) !== Boolean(record.awaits),
			'is out of turn among those with its reference',
		]);
	}
	return [...probes, ...familyProbes(prefix, record)];
}

async function verifyCounters(
	namespace: Namespace,
	queueId: string,
	scan: { startedAt: number; inHands: number },
	findings: Findings,
): Promise<void> {
	const own = (name: string): string => `${namespace.keys.prefix}${queueId}:${name}`;
	const [stateText, waiting, active, completed, failed] = await inspect<
		[string | null, Texts | null, Texts | null, number, number]
	>(namespace, [
		['STATE', queueId],
		['RECORDS', own('waiting'), own('records'), MAX_COUNTED_AT_ONCE],
		['RECORDS', own('active'), own('records'), MAX_COUNTED_AT_ONCE],
		['ZCARD', own('completed')],
		['ZCARD', own('failed')],
	]);
	if (!stateText) return;
	const state = JSON.parse(stateText) as QueueState;
	const { cameFinished = 0 } = state;
	if (completed > state.completed + cameFinished || failed > state.failed + cameFinished)
		findings.problem(`${queueId} holds more finished resources than its totals say`);

	let held = scan.inHands;
	if (state.changedAt >= scan.startedAt) {
		if (!waiting || !active)
			return findings.skipped(`${queueId} is too busy to recount what is in runs' hands`);
		held = [...waiting, ...active].filter((text) => isInHands('', text)).length;
	}
	if (held !== state.held)
		findings.problem(`${queueId} counts ${state.held} in runs' hands, but there are ${held}`);
}
