// The checks of what sharer.ts does.
import type { Client, Resource } from '../../lib';
import { waitFor } from '../support/wait';
import { arrivalOf, finishedAt, groupBy, type Evidence, type Report, type Took } from './evidence';
import {
	CALLS,
	CHATS,
	DRAFTS,
	GATHERING,
	LOGIN_COUNT,
	LOGINS,
	ROWS,
	SHARED_QUEUES,
	SLOTS,
	TENANTS,
} from './journal';
import type { Span, Value } from './journal';

type Stored = Resource<Value>;

const createdAt = (resource: Stored) => Date.parse(resource.createdAt);

function mostAtOnce(spans: Span[]) {
	const edges = spans.flatMap(({ from, to }) =>
		from < to
			? [
					[from, 1],
					[to, -1],
				]
			: [],
	);
	let [now, most] = [0, 0];
	for (const [, change] of edges.sort((a, b) => a[0] - b[0] || a[1] - b[1]))
		most = Math.max(most, (now += change));
	return most;
}

/** The resources of one queue by group or else by reference, oldest first. */
function linesOf(resources: Stored[], name: string) {
	const own = resources.filter(({ queue }) => queue === name);
	return groupBy(
		own.sort((a, b) => arrivalOf(a) - arrivalOf(b)),
		({ group, reference }) => (group ?? reference)!,
	);
}

function checkTenant(name: string, line: Stored[], evidence: Evidence, report: Report) {
	const takes = line.flatMap(({ id }) => evidence.takes.get(id) ?? []);
	const most = mostAtOnce(takes.map((take) => ({ from: take.at, to: evidence.heldUntil(take) })));
	if (most > TENANTS.parallel) report(`${most} of ${name} were in hand at once`);
	const { count, periodMs } = TENANTS.rate;
	const starts = takes.map(({ redisAt }) => redisAt).sort((a, b) => a - b);
	if (starts.some((at, index) => starts[index + count] - at < periodMs))
		report(`More than ${count} of ${name} started within one period`);
	for (const { group, from, to } of evidence.all('heldBack'))
		if ((group ?? name) === name && starts.some((at) => at > from && at < to))
			report(`One of ${name} started while it was held back`);
}

/** A take comes after all that arrived before it have ended, unless it has them too. */
function checkInOrder(take: Took, previous: Stored | undefined, what: string, report: Report) {
	if (previous && take.redisAt < finishedAt(previous))
		report(`${take.id} was taken before ${previous.id} of its ${what} had ended`);
}

function checkBursts(lines: Map<string, Stored[]>, { all, takes }: Evidence, report: Report) {
	const places = new Map(
		[...lines.values()].flatMap((line) => line.map(({ id }, at) => [id, { line, at }])),
	);
	const bursts = all('burst').map((burst) =>
		burst.takes.map(({ id, version }) => takes.get(id)!.find((take) => take.version === version)!),
	);
	const lastWith = new Map<string, Took[]>();
	for (const burst of bursts.sort((a, b) => a[0].redisAt - b[0].redisAt)) {
		const [first] = burst;
		const { line, at } = places.get(first.id)!;
		const ids = burst.map(({ id }) => id);
		if (ids.some((id, index) => id !== line[at + index]?.id))
			report(`The burst from ${first.id} has a gap or is out of order`);
		const left = lastWith.get(first.id)?.find(({ id }) => !ids.includes(id));
		if (left) report(`${first.id} came again without ${left.id}`);
		for (const id of ids) lastWith.set(id, burst);
		checkInOrder(first, line[at - 1], 'group', report);

		const next = line[at + burst.length];
		if (next && createdAt(next) < first.redisAt)
			report(`The burst from ${first.id} left out ${next.id}`);
		const newest = line.findLast((each) => createdAt(each) < first.redisAt) ?? line[at];
		const isQuiet = first.redisAt - createdAt(newest) >= GATHERING.quietMs;
		if (!isQuiet && first.redisAt - createdAt(line[at]) < GATHERING.longestWaitMs)
			report(`The burst from ${first.id} was taken before its group was quiet`);
	}
}

function checkLatest(line: Stored[], { takes }: Evidence, report: Report) {
	line.forEach(({ id, supersededBy }, at) => {
		const own = takes.get(id) ?? [];
		if (own.some(({ redisAt }) => line[at + 1] && createdAt(line[at + 1]) < redisAt))
			report(`${id} was handed out although a newer one was waiting`);
		if (own.length === 0 && !supersededBy) report(`${id} was neither taken nor superseded`);
	});
}

function checkRow(line: Stored[], { takes }: Evidence, report: Report) {
	line.forEach((row, at) => {
		const { id, status, result, value } = row;
		for (const take of takes.get(id) ?? []) checkInOrder(take, line[at - 1], 'row', report);
		if (status === 'completed' && result !== value.revision)
			report(`${id} was replaced while it was in hand`);
		if (at > 0 && line[at - 1].value.revision! >= value.revision!)
			report(`${id} has no newer data than the one before`);
		if (at > 1 && createdAt(row) < finishedAt(line[at - 2])) report(`${id} was a second follow-up`);
	});
}

/** What holds as long as Redis loses nothing. That no login is shared is checked with all other takes. */
export function checkSharing(resources: Stored[], evidence: Evidence, report: Report) {
	for (const [name, line] of linesOf(resources, CALLS)) checkTenant(name, line, evidence, report);
	checkBursts(linesOf(resources, CHATS), evidence, report);
	for (const line of linesOf(resources, DRAFTS).values()) checkLatest(line, evidence, report);
	const rows = linesOf(resources, ROWS);
	for (const line of rows.values()) checkRow(line, evidence, report);
	for (const { key, revision } of evidence.all('revised').flatMap((entry) => entry.rows))
		if ((rows.get(key)?.at(-1)?.value.revision ?? 0) < revision!)
			report(`Revision ${revision} of ${key} is lost`);
	const most = mostAtOnce(evidence.all('slot'));
	if (most > SLOTS) report(`${most} runs held a slot at once`);
}

/** Each ends with the next of its group that was not superseded, and as that one did. */
export function checkSuperseded(resources: Stored[], report: Report) {
	for (const line of linesOf(resources, DRAFTS).values()) {
		let latest: Stored | undefined;
		for (const each of line.toReversed()) {
			if (!each.supersededBy) latest = each;
			else if (each.supersededBy !== latest?.id || each.status !== latest.status)
				report(`${each.id} did not end with the latest of its group`);
		}
	}
}

async function findLeftovers(client: Client) {
	await client.keepHouse();
	const { connection, keys } = client.store;
	const names = await connection.redis.keys(`${keys.prefix}slots:*`);
	for (const name of Object.keys(SHARED_QUEUES)) {
		const { id, counts } = await client.queue(name).info();
		const own = await connection.redis.keys(`${keys.prefix}${id}:*`);
		if (counts.new + counts.inProgress === 0)
			names.push(
				...own.filter((key) => /:(groups|starts|rateEnds|pauses|throttled|view:.*)$/.test(key)),
			);
	}
	const { resources } = await client.queue(LOGINS).peek({ includeFinished: true });
	const unused = resources.filter(({ status, attempt }) => status === 'new' && attempt === 1);
	const missing = LOGIN_COUNT - unused.length;
	return [
		...names.map((name) => `${name} is left`),
		...(missing ? [`${missing} logins did not come back unused`] : []),
	];
}

/** Once the leases of the killed processes and the rate's period have ended. */
export async function checkLeftovers(client: Client, report: Report) {
	const isClean = async () => (await findLeftovers(client)).length === 0;
	await waitFor(isClean, { timeoutMs: 15_000, intervalMs: 200 }).catch(async () =>
		(await findLeftovers(client)).forEach(report),
	);
}
