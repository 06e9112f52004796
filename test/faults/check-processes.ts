// The checks of what splitter.ts does.
import type { Client, HistoryEntry, Resource } from '../../lib';
import { finishedAt, groupBy, readAll, type Evidence, type Report } from './evidence';
import { childrenOf, failsFast } from './families';
import { CLAIMS, LISTENER, PARTS, PROCESS_QUEUES, REPORTS, type Value } from './journal';

type Stored = Resource<Value>;
type Counts = Record<'total' | 'open' | 'completed' | 'failed' | 'skipped', number>;

const isFinished = (resource: Resource) => finishedAt(resource) < Infinity;
const show = ({ total, open, completed, failed, skipped }: Counts) =>
	JSON.stringify({ total, open, completed, failed, skipped });
const among = (history: HistoryEntry[], ...events: string[]) =>
	history.filter(({ event }) => events.includes(event));

/** By the children themselves. Only a duplicate, or one that its taker deletes, may be missing. */
function recount({ id, value }: Stored, children: Stored[], report: Report): Counts {
	const byKey = groupBy(children, (child) => child.value.key);
	const planned = childrenOf(value);
	for (const { value: child, duplicate } of planned) {
		const copies = byKey.get(child.key)?.length ?? 0;
		if (copies !== (duplicate ? 0 : 1) && !(child.doomed && copies === 0))
			report(`${id} has ${copies} of its child ${child.key}`);
	}
	const having = (wanted: string) => children.filter(({ status }) => status === wanted).length;
	const [total, completed, failed] = [planned.length, having('completed'), having('failed')];
	const open = children.length - completed - failed;
	return { total, open, completed, failed, skipped: total - children.length };
}

function checkParent(parent: Stored, history: HistoryEntry[], offspring: Stored[], report: Report) {
	const { id, status, value } = parent;
	const followUps = offspring.filter(({ queue }) => queue === REPORTS);
	const children = offspring.filter(({ queue }) => queue !== REPORTS);
	const counts = recount(parent, children, report);
	if (show(parent.children!) !== show(counts))
		report(`${id} shows the counts ${show(parent.children!)} for ${show(counts)}`);
	const splits = among(history, 'split').length;
	if (splits !== 1) report(`${id} was split ${splits} times`);
	if (!isFinished(parent)) return;

	const endings = among(history, 'completed', 'failed').length;
	if (endings !== 1) report(`${id} ended ${endings} times`);
	if ((status === 'failed') !== counts.failed > 0)
		report(`${id} is ${status} with ${counts.failed} failed children`);
	const endedEarly = failsFast(value) && status === 'failed';
	const late = children.find((child) => finishedAt(child) > finishedAt(parent));
	if (late && !endedEarly) report(`${id} ended before its child ${late.id}`);

	if (followUps.length !== 1) return report(`${id} has ${followUps.length} follow-ups`);
	const [{ children: then, value: copied }] = followUps;
	const fits = endedEarly
		? then!.failed > 0 && then!.failed <= counts.failed && then!.completed <= counts.completed
		: show(then!) === show(counts);
	if (!fits || JSON.stringify(copied) !== JSON.stringify(value))
		report(`The follow-up of ${id} has other counts or another value`);
}

/** A first take has version 1. */
function checkFailFast(parent: Stored, children: Stored[], { takes }: Evidence, report: Report) {
	for (const { id } of children)
		if (
			takes.get(id)?.some(({ version, redisAt }) => version === 1 && redisAt > finishedAt(parent))
		)
			report(`${id} was started after its parent had failed`);
}

function checkReview(
	{ id, status, review, value }: Stored,
	history: HistoryEntry[],
	report: Report,
) {
	const asked = among(history, 'reviewRequested').length;
	if (asked > 1) report(`${id} was sent for review ${asked} times`);
	const decisions = among(history, 'approved', 'rejected').length;
	if (decisions > 1) report(`${id} was decided ${decisions} times`);
	if (status === 'new' || status === 'inProgress') return;
	if (review?.decision !== (status === 'completed' ? 'approved' : 'rejected'))
		report(`${id} is ${status} against its review`);
	if (value.correctedBy !== review?.by) report(`${id} lacks the correction of who decided`);
}

/** Whoever was told that their decision counts is the one in the record. */
function checkWinners(claims: Stored[], { all }: Evidence, report: Report) {
	const reviews = new Map(claims.map(({ id, review }) => [id, review]));
	for (const { id, by, decision } of all('decided'))
		if (reviews.get(id)?.by !== by || reviews.get(id)?.decision !== decision)
			report(`The decision of ${by} on ${id} was confirmed, but another stands`);
}

/** Each cause has one event, nothing else has any, and each that counts as handled was heard. */
function checkEvents(resources: Stored[], events: Resource[], { all }: Evidence, report: Report) {
	const written = groupBy(events, ({ parentId, tags }) => `${tags[0]} of ${parentId}`);
	const causes = resources
		.filter(({ queue }) => LISTENER.settings.queues.includes(queue))
		.flatMap((each) => [
			...(isFinished(each) ? [`${each.status} of ${each.id}`] : []),
			...(each.review ? [`review of ${each.id}`] : []),
		]);
	for (const cause of causes) {
		const count = written.get(cause)?.length ?? 0;
		if (count !== 1) report(`The event ${cause} was written ${count} times`);
		written.delete(cause);
	}
	for (const name of written.keys()) report(`The event ${name} has no cause`);

	const heard = groupBy(all('heard'), ({ id }) => id);
	for (const { id, parentId, tags } of events.filter(isFinished)) {
		const status = tags[0] === 'review' ? 'inProgress' : tags[0];
		const isRight = (each: { event: string; resourceId: string | null; status?: string }) =>
			each.event === tags[0] && each.resourceId === parentId && each.status === status;
		if (!heard.get(id)?.some(isRight)) report(`The event ${id} was never heard`);
	}
}

/** All but `checkWinners` and `checkFailFast` holds even if Redis loses its latest writes. */
export async function checkProcesses(
	client: Client,
	eventQueue: string,
	evidence: Evidence,
	hasLosses: boolean,
	report: Report,
) {
	const resources = await readAll(client, PROCESS_QUEUES);
	const followUps = await readAll(client, [REPORTS]);
	const events = await readAll(client, [eventQueue]);
	const offspring = groupBy([...resources, ...followUps], ({ parentId }) => parentId ?? '');
	const parents = resources.filter(({ children }) => children);
	const claims = resources.filter(({ queue }) => queue === CLAIMS);
	const historyOf = ({ queue, id }: Stored) => client.queue(queue).history(id);

	for (const each of [...resources, ...events])
		if (!isFinished(each)) report(`${each.id} is still ${each.status}`);
	const parentIds = new Set(parents.map(({ id }) => id));
	for (const id of offspring.keys())
		if (id !== '' && !parentIds.has(id)) report(`${id} has children, but was not split`);
	for (const parent of parents) {
		const own = offspring.get(parent.id) ?? [];
		checkParent(parent, await historyOf(parent), own, report);
		if (!hasLosses && failsFast(parent.value)) checkFailFast(parent, own, evidence, report);
	}
	const failedFast = new Set(parents.filter(({ value }) => failsFast(value)).map(({ id }) => id));
	for (const { id, queue, status, value, children, parentId } of resources.filter(isFinished)) {
		if (queue === CLAIMS || children || (status === 'failed' && failedFast.has(parentId!)))
			continue;
		if (value.shape || value.doomed || status !== (value.poison ? 'failed' : 'completed'))
			report(`${id} ended as ${status}`);
	}
	for (const claim of claims) checkReview(claim, await historyOf(claim), report);
	if (!hasLosses) checkWinners(claims, evidence, report);
	checkEvents(resources, events, evidence, report);

	const figures = {
		parents: parents.length,
		nested: parents.filter(({ parentId }) => parentId).length,
		staged: parents.filter(({ children }) => children!.queues.join() === PARTS).length,
		failedFast: failedFast.size,
		skipped: parents.reduce((sum, { children }) => sum + children!.skipped, 0),
		decisions: evidence.all('decided').length,
		tooLate: evidence.all('tooLate').length,
		events: events.length,
	};
	return { resources, figures };
}
