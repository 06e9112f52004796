import { FORMAT } from '../core/layout';
import type { QueueState } from './expectations';
import { inspect, keyNames, pages, type Command, type Namespace } from './inspector';
import { verifyParents } from './verify-family';
import { verifyGroups } from './verify-groups';
import { verifyIndex } from './verify-indexes';
import { verifyListeners } from './verify-listeners';
import { PAGE, verifyRecords, type Findings } from './verify-records';
import { verifySlots } from './verify-slots';

const MAX_LISTED = 1000;
/** Older data is checked as it is, without the indexes that its migration builds or removes. */
const MIGRATED = ['prioritized', 'groups', 'turns'];

export interface Verification {
	/** The first thousand. */
	problems: string[];
	problemCount: number;
	/** Checks that could not be made, because the data kept changing. */
	skipped: string[];
	queues: number;
	resources: number;
	runs: number;
}

interface RawRun {
	parked?: object;
	ending?: object;
}

/**
 * Compares every index, counter and held set with the records, in both directions. It changes
 * nothing, and each verdict rests on one atomic read, so the namespace can stay in use.
 */
export async function verifyNamespace(namespace: Namespace): Promise<Verification> {
	const report: Verification = {
		problems: [],
		problemCount: 0,
		skipped: [],
		queues: 0,
		resources: 0,
		runs: 0,
	};
	const findings: Findings = {
		problem: (text) => void (report.problemCount++ < MAX_LISTED && report.problems.push(text)),
		skipped: (text) => void report.skipped.push(text),
	};

	const [[format, migration]] = await inspect<[Array<string | null>]>(namespace, [
		['HMGET', namespace.keys.catalog, 'format', 'migration'],
	]);
	const unbuilt = Number(format) < FORMAT || migration ? MIGRATED : [];
	const queueIds = await verifyCatalog(namespace, findings);
	await verifyListeners(namespace, queueIds, findings);
	for (const queueId of queueIds) {
		report.queues++;
		report.resources += await verifyRecords(namespace, queueId, findings, unbuilt);
		if (unbuilt.length === 0) await verifyGroups(namespace, queueId, findings);
		await verifyParents(namespace, queueId, findings);
	}
	for await (const names of keyNames(namespace)) {
		const indexes = names.filter(
			(name) => /^(Q\d+|held):/.test(name) && !unbuilt.includes(name.split(':')[1]),
		);
		while (indexes.length > 0)
			await Promise.all(indexes.splice(0, 16).map((key) => verifyIndex(namespace, key, findings)));
		for (const key of names.filter((name) => name.startsWith('slots:')))
			await verifySlots(namespace, key, findings);
	}
	report.runs = await verifyRuns(namespace, findings);
	return report;
}

/** Returns the IDs of the queues. */
async function verifyCatalog(namespace: Namespace, findings: Findings): Promise<string[]> {
	const { prefix, catalog } = namespace.keys;
	const [fields, ...lists] = await inspect<string[][]>(namespace, [
		['HKEYS', catalog],
		['HVALS', `${prefix}names`],
		['HKEYS', `${prefix}titles`],
		['HKEYS', `${prefix}about`],
	]);
	const queueIds = fields.filter((field) => /^Q\d+$/.test(field)).sort();
	['names', 'titles', 'about'].forEach((name, at) => {
		if (lists[at].sort().join() !== queueIds.join())
			findings.problem(`${name} does not list the same queues as the catalog`);
	});

	for (const id of queueIds) {
		const [before] = await inspect<[string | null]>(namespace, [['STATE', id]]);
		if (!before) continue;
		const [exists, named, count] = await inspect(namespace, [
			['HEXISTS', catalog, id],
			['HGET', `${prefix}names`, (JSON.parse(before) as QueueState).key],
			['HGET', catalog, 'queueCount'],
		]);
		if (exists && named !== id) findings.problem(`${id} cannot be found by its name`);
		if (Number(id.slice(1)) > Number(count)) findings.problem(`The ID ${id} could be given again`);
	}
	return queueIds;
}

/** Returns how many runs it saw. */
async function verifyRuns(namespace: Namespace, findings: Findings): Promise<number> {
	const key = (name: string): string => namespace.keys.prefix + name;
	const members = (name: string): AsyncGenerator<string[]> =>
		pages(namespace, (cursor, count) => ['MEMBERS', key(name), cursor, count], PAGE);

	const faulty = new Set<string>();
	let runs = 0;
	for (const source of ['runs', 'leases', 'parked']) {
		for await (const ids of members(source)) {
			if (source === 'runs') runs += ids.length;
			const reads = ids.flatMap((id): Command[] => [
				['HGET', key('runs'), id],
				['ZSCORE', key('leases'), id],
				['SISMEMBER', key('parked'), id],
			]);
			const answers = await inspect(namespace, reads);
			ids.forEach((id, at) => {
				const [text, lease, parked] = answers.slice(at * 3, at * 3 + 3);
				const run = JSON.parse(String(text)) as RawRun | null;
				const needsLease = run !== null && (!run.parked || Boolean(run.ending));
				if ((lease !== null) !== needsLease || Boolean(parked) !== Boolean(run?.parked))
					faulty.add(id);
			});
		}
	}
	for (const id of faulty) findings.problem(`The run ${id} does not match its lease or parking`);
	return runs;
}
