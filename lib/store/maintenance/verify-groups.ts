import { STAGES, type QueueState } from './expectations';
import { inspect, pages, type Command, type Namespace } from './inspector';
import type { Findings } from './verify-records';

const GROUPS_AT_ONCE = 50;

/** The arrivals are Infinity and 0 when the stage is empty. */
type Stage = { count: number; first: number; last: number };
type Group = Record<(typeof STAGES)[number], Stage> & {
	isThrottled: boolean;
	/** Those that count toward its rate, and whether a timer will clear them away. */
	starts: number;
	startsEnd: boolean;
};

const arrivalIn = ([member]: string[]): number | undefined =>
	member === undefined ? undefined : parseInt(member.slice(member.lastIndexOf('\0') + 1));

function readsOf(own: string, group: string): Command[] {
	const reads = STAGES.flatMap((_, at): Command[] => {
		const [from, to] = [`[${group}\0${at + 1}`, `(${group}\0${at + 2}`];
		return [
			['ZLEXCOUNT', `${own}groups`, from, to],
			['ZRANGEBYLEX', `${own}groups`, from, to, 'LIMIT', 0, 1],
			['ZREVRANGEBYLEX', `${own}groups`, to, from, 'LIMIT', 0, 1],
		];
	});
	return [
		...reads,
		['ZSCORE', `${own}throttled`, group],
		['ZLEXCOUNT', `${own}starts`, `[${group}\0`, `(${group}\x01`],
		['ZSCORE', `${own}rateEnds`, group],
	];
}

/** Takes the answers to `readsOf` off the list. */
function takeGroup(answers: unknown[]): Group {
	const stages = STAGES.map((name) => {
		const [count, first, last] = answers.splice(0, 3) as [number, string[], string[]];
		return [name, { count, first: arrivalIn(first) ?? Infinity, last: arrivalIn(last) ?? 0 }];
	});
	const [throttledUntil, starts, startsEndAt] = answers.splice(0, 3);
	return {
		...Object.fromEntries(stages),
		isThrottled: throttledUntil !== null,
		starts,
		startsEnd: startsEndAt !== null,
	} as Group;
}

function faultsOf(
	{ held, ready, waiting, queued, isThrottled, starts, startsEnd }: Group,
	{ parallel, rate }: QueueState['groups'] = { parallel: 1 },
): string[] {
	const room = Math.max(0, Math.min(parallel - held.count, (rate?.count ?? Infinity) - starts));
	const awaitsOlder = parallel === 1 && waiting.first < Math.min(ready.first, queued.first);
	// What only its rate holds back needs a timer, unless no start could end.
	const hasSpare = ready.count < Math.min(parallel - held.count, starts > 0 ? Infinity : room);
	const faults = [
		ready.count > (awaitsOlder ? 0 : room) && 'has more ready than it has room for',
		queued.first < ready.last && 'has one ready before an older one',
		queued.count > 0 && hasSpare && !awaitsOlder && !isThrottled && 'waits for nothing',
		starts > 0 && !startsEnd && 'has starts that would be kept for ever',
		isThrottled && queued.count === 0 && 'is throttled, yet has nothing queued',
	];
	return faults.filter((fault) => fault !== false);
}

/** Calls `judge` on each group, unless the queue is gone or has groups that are still to be settled. */
async function judgeGroups(
	namespace: Namespace,
	queueId: string,
	names: string[],
	judge: (name: string, group: Group, state: QueueState, answer: unknown) => void,
	alsoRead: (name: string) => Command = () => ['TIME'],
): Promise<void> {
	const own = `${namespace.keys.prefix}${queueId}:`;
	const reads = names.flatMap((name) => [...readsOf(own, name), alsoRead(name)]);
	const [text, ...answers] = await inspect(namespace, [['STATE', queueId], ...reads]);
	const state = JSON.parse(String(text)) as QueueState | null;
	if (!state || state.unsettled) return;
	for (const name of names) judge(name, takeGroup(answers), state, answers.shift());
}

/** A view that gathers must list only groups of which a run could take some. */
async function verifyGathered(
	namespace: Namespace,
	queueId: string,
	view: string,
	findings: Findings,
): Promise<void> {
	const key = `${namespace.keys.prefix}${queueId}:view:${view}`;
	const scan = (cursor: string, count: number): Command => ['MEMBERS', key, cursor, count];
	for await (const members of pages(namespace, scan, GROUPS_AT_ONCE)) {
		const names = members.flatMap((member) => (member.endsWith('\0') ? member.slice(0, -1) : []));
		await judgeGroups(
			namespace,
			queueId,
			names,
			(name, { held, ready }, _, score) => {
				if (score !== null && (held.count > 0 || ready.count === 0))
					findings.problem(`${queueId}:view:${view} lists the group "${name}", which is not free`);
			},
			(name) => ['ZSCORE', key, `${name}\0`],
		);
	}
}

/** Whether each group has as many ready as its limits allow, and the right ones. */
export async function verifyGroups(
	namespace: Namespace,
	queueId: string,
	findings: Findings,
): Promise<void> {
	const key = `${namespace.keys.prefix}${queueId}:groups`;
	let views: QueueState['views'];
	for (let bound = '-'; ;) {
		const [names, text] = await inspect<[string[], string | null]>(namespace, [
			['GROUPS', key, bound, GROUPS_AT_ONCE],
			['STATE', queueId],
		]);
		views = (JSON.parse(String(text)) as QueueState | null)?.views;
		if (names.length === 0) break;
		bound = `(${names.at(-1)}\x01`;
		await judgeGroups(namespace, queueId, names, (name, group, { groups }) => {
			for (const fault of faultsOf(group, groups))
				findings.problem(`The group "${name}" of ${queueId} ${fault}`);
		});
	}
	for (const [name, view] of Object.entries(views ?? {}))
		if (view.gathers) await verifyGathered(namespace, queueId, name, findings);
}
