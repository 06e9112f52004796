import type { Client, Resource } from '../../lib';
import { verifyNamespace } from '../../lib/store/maintenance/verify';
import { checkProcesses } from './check-processes';
import { checkLeftovers, checkSharing, checkSuperseded } from './check-sharing';
import { checkStorage } from './check-storage';
import { arrivalOf, finishedAt, groupBy, nameOf, readAll, readEvidence } from './evidence';
import type { Evidence, Report, Took } from './evidence';
import { CALLS, CASES, QUEUES, REJECTED, ROWS, SHARED_QUEUES, STAGES, WORKED } from './journal';
import type { Span, Take, Value } from './journal';

/** What the faults may cause. Anything else, such as `locked`, means that a resource was shared. */
const EXPECTED_ERRORS = ['redisUnreachable', 'redisFull', 'redisUnsafe', 'runEnded'];
/** After Redis has lost writes, a run may also find that what it took never happened. */
const AFTER_LOSS = [
	'resourceNotFound',
	'resourceFinished',
	'locked',
	'contradiction',
	'revoked',
	'setAside',
];
/** With an archive and keys. */
const WITH_STORAGE = ['archiveUnreachable', 'encryptionKey'];

/** What Redis was made to lose: takes and closes at any time, and creations in these spans. */
export type Losses = Span[] | undefined;

/** Compares what the processes were told with what Redis holds at the end. */
export async function check(client: Client, folder: string, eventQueue: string, losses: Losses) {
	const evidence = readEvidence(folder);
	const { all, takes } = evidence;
	const resources = await readAll(client, QUEUES);
	const shared = await readAll(client, Object.keys(SHARED_QUEUES));
	const hasStorage = client.store.archive.isSet;
	const cases = await readAll(client, hasStorage ? [CASES] : []);
	const mayBeDeleted = new Set(
		all('tidying').flatMap(({ action, id }) => (action === 'delete' ? id : [])),
	);
	const acknowledged = all('created').flatMap(({ items }) => items);

	const violations = [...(await verifyNamespace(client.store)).problems];
	const report: Report = (violation) => void violations.push(violation);
	const processes = await checkProcesses(client, eventQueue, evidence, Boolean(losses), report);
	const everything = [...resources, ...shared, ...cases, ...processes.resources];
	const isKept = ({ from, to }: Span) => !losses?.some((loss) => from < loss.to && to > loss.from);
	const kept = all('created').flatMap((entry) => (isKept(entry) ? entry.items : []));
	checkExistence(
		everything.filter(({ queue }) => queue !== ROWS),
		kept.filter(([, id]) => !mayBeDeleted.has(id)),
		report,
	);
	checkIds(everything, acknowledged, all('took'), report);
	checkChildren(resources, report);
	checkCopies(resources, await readAll(client, [REJECTED]), report);
	for (const { id, status, value } of [...resources, ...shared].filter(
		({ supersededBy }) => !supersededBy,
	))
		if (status !== (value.poison ? 'failed' : 'completed')) report(`${id} ended as ${status}`);
	checkSuperseded(shared, report);
	await checkLeftovers(client, report);
	if (!losses) {
		checkSharing(shared, evidence, report);
		checkEndings(resources, takes, all('completed'), report);
		checkHolding(takes, evidence.heldUntil, report);
		checkGroups(resources, takes, report);
		checkCheckpoints(resources, takes, report);
	}
	const storage = hasStorage
		? await checkStorage(client, cases, evidence, losses && isKept, report)
		: undefined;
	const expected = [
		...EXPECTED_ERRORS,
		...(hasStorage ? WITH_STORAGE : []),
		...(losses ? AFTER_LOSS : []),
	];
	const existing = new Set(everything.map(({ id }) => id));
	const errors = groupBy(all('error'), ({ code }) => code);
	for (const [code, [{ message }]] of errors)
		if (!expected.includes(code)) report(`Unexpected error ${code}: ${message}`);

	return {
		violations,
		resources: everything.length,
		acknowledged: acknowledged.length,
		lost: acknowledged.filter(([, id]) => !existing.has(id) && !mayBeDeleted.has(id)).length,
		children: resources.filter(({ parentId }) => parentId).length,
		takes: all('took').length,
		sharing: {
			calls: shared.filter(({ queue }) => queue === CALLS).length,
			holdBacks: all('heldBack').length,
			bursts: all('burst').length,
			superseded: shared.filter(({ supersededBy }) => supersededBy).length,
			revisions: all('revised').flatMap(({ rows }) => rows).length,
			slots: all('slot').length,
			loans: all('took').filter(({ key }) => key.startsWith('login')).length,
		},
		processes: processes.figures,
		storage,
		errors: Object.fromEntries([...errors].map(([code, list]) => [code, list.length])),
	};
}

export function checkExistence(
	resources: Array<Resource<Value>>,
	acknowledged: Array<[key: string, id: string]>,
	report: Report,
) {
	const byKey = groupBy(
		resources.filter(({ parentId }) => !parentId),
		({ value }) => value.key,
	);
	for (const [key, copies] of byKey) {
		// A failure frees its reference, so a Create that is repeated after an error adds that one again.
		const isFreed = (each: Resource) =>
			each.reference &&
			each.status === 'failed' &&
			copies.some((next) => next !== each && Date.parse(next.createdAt) >= finishedAt(each));
		const { length } = copies.filter((each) => !isFreed(each));
		if (length > 1) report(`${key} exists ${length} times`);
	}
	for (const [key, id] of acknowledged)
		if (!byKey.get(key)?.some((each) => each.id === id)) report(`${key} (${id}) is lost`);
}

/** Whoever saw an ID, and whenever, saw the same resource under it. */
function checkIds(
	resources: Array<Resource<Value>>,
	acknowledged: Array<[key: string, id: string]>,
	takes: Took[],
	report: Report,
) {
	const sightings = [
		...resources.map(({ id, value }) => ({ id, key: value.key })),
		...acknowledged.map(([key, id]) => ({ id, key })),
		...takes,
	];
	for (const [id, [first, ...others]] of groupBy(sightings, ({ id }) => id))
		if (others.some(({ key }) => key !== first.key)) report(`The ID ${id} was given twice`);
}

function checkCopies(resources: Resource[], copies: Resource[], report: Report) {
	const byParent = groupBy(copies, ({ parentId }) => parentId!);
	for (const { id, queue, status } of resources) {
		const count = byParent.get(id)?.length ?? 0;
		if (count !== (queue === WORKED && status === 'failed' ? 1 : 0))
			report(`${id} is ${status} and has ${count} copies`);
	}
}

function checkEndings(
	resources: Array<Resource<Value>>,
	takes: Map<string, Took[]>,
	completed: Take[],
	report: Report,
) {
	const completers = groupBy(completed, ({ id }) => id);
	for (const { id, status, attempt, result } of resources) {
		const last = takes.get(id)?.at(-1);
		const claims = [...(completers.get(id) ?? []), ...(result ? [result as Take] : [])];
		if (status === 'new' || status === 'inProgress') continue;
		if (!last) report(`${id} was closed, but nobody had it`);
		else if (last.attempt !== attempt || claims.some((claim) => nameOf(claim) !== nameOf(last)))
			report(`${id} was changed by a run after it had lost it`);
	}
}

/** Once a run has taken a resource, no earlier taker's checkpoint may appear in it. */
function checkCheckpoints(
	resources: Array<Resource<Value>>,
	takes: Map<string, Took[]>,
	report: Report,
) {
	for (const { id, value } of resources) {
		const list = takes.get(id) ?? [];
		list.forEach(({ version, savedBy }, at) => {
			const next = (list[at + 1] ?? value).savedBy;
			if (next !== savedBy && !(next! >= version))
				report(`${id} was changed by a run after another had taken it`);
		});
	}
}

function checkHolding(
	takes: Map<string, Took[]>,
	heldUntil: Evidence['heldUntil'],
	report: Report,
) {
	for (const [id, list] of takes) {
		list.slice(1).forEach((next, at) => {
			const before = list[at];
			if (before.version === next.version || heldUntil(before) > next.at)
				report(`${id} was held by ${before.run} and ${next.run} at once`);
		});
	}
}

export function checkChildren(resources: Array<Resource<Value>>, report: Report, stages = STAGES) {
	const children = groupBy(resources, ({ parentId }) => parentId ?? '');
	for (const { id, queue, status, value } of resources) {
		const next = stages.includes(queue) && stages[stages.indexOf(queue) + 1];
		const own = children.get(id) ?? [];
		if (own.length !== (next && status === 'completed' ? 1 : 0))
			report(`${id} is ${status} and has ${own.length} children`);
		else if (own.some((child) => child.queue !== next || child.value.key !== value.key))
			report(`${id} has another's child`);
	}
}

/** The take that finished a resource comes before any that finished a later one of its group. */
function checkGroups(resources: Resource[], takes: Map<string, Took[]>, report: Report) {
	const grouped = resources.filter(({ group }) => group);
	for (const members of groupBy(grouped, ({ queue, group }) => `${queue} ${group}`).values()) {
		const ordered = members.sort((a, b) => arrivalOf(a) - arrivalOf(b));
		ordered.slice(1).forEach(({ id }, at) => {
			if ((takes.get(id)?.[0].at ?? Infinity) < (takes.get(ordered[at].id)?.at(-1)?.at ?? 0))
				report(`${id} was taken before ${ordered[at].id} of its group was done`);
		});
	}
}
