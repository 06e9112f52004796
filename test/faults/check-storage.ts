// The checks of the archive, of the encryption, and of what keeper.ts does.
import type { Client, HistoryEntry, Resource } from '../../lib';
import { STATUSES } from '../../lib/model/resource';
import { problemsOfArchive } from '../storage/setup';
import { filesOf, reasonOf } from './cases';
import { groupBy, readQueue, type Evidence, type Report } from './evidence';
import { CASES, type Span, type Take, type Value } from './journal';

type Stored = Resource<Value>;

const UNREADABLE = /cannot be decrypted/;
const DIED = /stopped renewing its lease/;

/** Redis's counts, a listing and the view all tell of the same resources. Returns how many are archived. */
async function checkQueue(client: Client, name: string, report: Report) {
	const queue = client.queue(name);
	const [resources, counts] = [await readQueue(client, name), await queue.counts()];
	for (const [id, { length }] of groupBy(resources, ({ id }) => id))
		if (length > 1) report(`${id} is listed ${length} times`);
	for (const { id, damaged, reason } of resources)
		if (damaged || UNREADABLE.test(reason ?? '')) report(`${id} cannot be read with the last key`);
	if ((await queue.statistics()).failureReasons.some(({ reason }) => UNREADABLE.test(reason)))
		report(`The statistics of ${name} cannot be read with the last key`);

	const archived = resources.filter((each) => each.archived);
	for (const what of [...STATUSES, 'archived'] as const) {
		const { length } =
			what === 'archived' ? archived : resources.filter(({ status }) => status === what);
		if (length !== counts[what])
			report(`${name} counts ${counts[what]} ${what}, and has ${length}`);
	}
	const rows = await client.store.archive.database.query<Pick<Resource, 'id' | 'status'>>(
		'SELECT id, status FROM resource_queue.outcomes WHERE queue = $1',
		[name],
	);
	const inView = groupBy(rows, ({ id, status }) => `${id} ${status}`);
	for (const { id, status } of archived) {
		const { length } = inView.get(`${id} ${status}`) ?? [];
		if (length !== 1) report(`${id} is in the view ${length} times`);
		inView.delete(`${id} ${status}`);
	}
	for (const row of inView.keys()) report(`The view has ${row}, which is not archived`);
	return archived.length;
}

function checkHistory({ id, status, version, value }: Stored, all: HistoryEntry[], report: Report) {
	if (all.length !== version + 1 || all[0].event !== 'created' || all.at(-1)!.event !== status)
		report(`${id} has not its whole history`);
	if (all.some(({ event, reason }) => event === 'failed' && reason !== reasonOf(value.key)))
		report(`${id} has another reason in its history`);
}

async function checkWhole(client: Client, resource: Stored, report: Report) {
	const { id, status, value, reference, result, reason } = resource;
	if (value.key !== reference) report(`${id} has another's value`);
	const isRight =
		status === 'completed'
			? (result as Take | null)?.id === id
			: status === 'failed' && value.poison && reason === reasonOf(value.key);
	if (!isRight) report(`${id} is ${status}, without its result or reason`);
	const files = await client
		.queue(CASES)
		.files(id)
		.catch(() => undefined);
	const wanted = filesOf(value.key);
	const isSame = ({ fileName, data }: (typeof wanted)[number], at: number) =>
		fileName === files![at].fileName && data.equals(files![at].data);
	if (files?.length !== wanted.length || !wanted.every(isSame)) report(`${id} has not its files`);
}

/** A call that got no answer may have had its effect, or not. */
function checkSteps({ id }: Stored, history: HistoryEntry[], { all }: Evidence, report: Report) {
	const asked = (type: 'tidying' | 'tidied') =>
		all(type).filter((each) => each.id === id && each.action === 'putBack').length;
	const times = history.filter(
		({ event, actor }) => event === 'givenBack' && actor.type === 'person',
	).length;
	if (times < asked('tidied') || times > asked('tidying'))
		report(`${id} was put back ${times} times, of which ${asked('tidied')} were confirmed`);
	if (history.some(({ event, reason }) => event === 'attemptFailed' && !DIED.test(reason!)))
		report(`${id} spent an attempt for a key`);
}

async function checkReferences(client: Client, cases: Stored[], report: Report) {
	const completed = cases.filter(({ status }) => status === 'completed');
	const again = completed.map(({ value }) => ({ value, reference: value.key }));
	(await client.queue(CASES).create(again)).forEach(({ id }, at) => {
		if (id !== completed[at].id) report(`${completed[at].id} no longer blocks its reference`);
	});
}

/** `isKept` says whether Redis has kept what it confirmed in a span, and is left out if it lost nothing. */
export async function checkStorage(
	client: Client,
	cases: Stored[],
	evidence: Evidence,
	isKept: ((span: Span) => boolean) | undefined,
	report: Report,
) {
	(await problemsOfArchive(client)).forEach(report);
	let archived = 0;
	for (const name of await client.listQueueNames())
		archived += await checkQueue(client, name, report);

	for (const each of cases) {
		const history = await client.queue(CASES).history(each.id);
		await checkWhole(client, each, report);
		checkHistory(each, history, report);
		if (!isKept) checkSteps(each, history, evidence, report);
	}
	const existing = new Set(cases.map(({ id }) => id));
	const tidied = groupBy(evidence.all('tidied'), ({ action }) => action);
	for (const deletion of tidied.get('delete') ?? [])
		if (existing.has(deletion.id) && (isKept?.(deletion) ?? true))
			report(`${deletion.id} was deleted, and is back`);
	await checkReferences(client, cases, report);

	const fromArchive = (action: string) =>
		tidied.get(action)?.filter((each) => each.archived).length ?? 0;
	return {
		archived,
		withFiles: cases.filter(({ files }) => files.length > 0).length,
		putBack: fromArchive('putBack'),
		deleted: fromArchive('delete'),
		refusedRuns: evidence.all('refused').length,
	};
}
