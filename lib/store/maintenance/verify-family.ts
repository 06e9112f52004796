import { awaitedBy, queueIdOf, type RawRecord } from './expectations';
import { inspect, pages, type Command, type Namespace } from './inspector';
import type { Findings, Probe } from './verify-records';

const PARENTS_AT_ONCE = 200;
const OPEN_PLACES = ['ready', 'waiting', 'resumed', 'active'];

type Found = [open: number, completed: number, failed: number, queuesBehind: number];

/** An open child must be counted in its queue, and a parent's counts must fit its children. */
export function familyProbes(prefix: string, record: RawRecord): Probe[] {
	const { id, open, parent, member, split } = record;
	const probes: Probe[] = [];
	if (open && member) {
		const key = `${queueIdOf(id)}:parents`;
		const exists = ['HEXISTS', prefix + key, `${parent} ${member}`];
		probes.push([exists, (found) => found === 1, `is not counted in ${key}`]);
	}
	if (!split) return probes;

	const awaited = awaitedBy(split);
	const fits = (answer: unknown): boolean => {
		const [open, completed, failed, queuesBehind] = answer as Found;
		// Staged children may still be on their way, and finished ones may have been deleted.
		const areOpenRight = queuesBehind > 0 ? open <= awaited : open === awaited;
		return areOpenRight && completed <= split.completed && failed <= split.failed;
	};
	const count = ['CHILDREN', prefix, `${id} ${split.token}`, ...Object.values(split.queueIds)];
	return [...probes, [count, fits, 'has counts that do not fit its children']];
}

/** From each of a queue's counts of open children back to those children. */
export async function verifyParents(
	namespace: Namespace,
	queueId: string,
	findings: Findings,
): Promise<void> {
	const own = `${namespace.keys.prefix}${queueId}:`;
	const scan = (cursor: string, most: number): Command => [
		'MEMBERS',
		`${own}parents`,
		cursor,
		most,
	];
	for await (const fields of pages(namespace, scan, PARENTS_AT_ONCE)) {
		const [exists, counts, ...sizes] = await inspect<[number, Array<string | null>, ...number[]]>(
			namespace,
			[
				['HEXISTS', namespace.keys.catalog, queueId],
				['HMGET', `${own}parents`, ...fields],
				...fields.flatMap((field) =>
					OPEN_PLACES.map((place) => ['ZCARD', `${own}tag:${place}: child ${field}`]),
				),
			],
		);
		if (!exists) return;
		fields.forEach((field, at) => {
			const open = sizes.splice(0, OPEN_PLACES.length).reduce((sum, size) => sum + size);
			if (counts[at] === null || (open > 0 && Number(counts[at]) === open)) return;
			const counted = `${counts[at]} open children of ${field.split(' ')[0]}`;
			findings.problem(`${queueId}:parents counts ${counted}, but there are ${open}`);
		});
	}
}
