import { sizeOf } from '../redis/transport';
import {
	entriesOf,
	idInMember,
	queueIdOf,
	readRecord,
	type Entry,
	type QueueState,
} from './expectations';
import { inspect, pages, type Command, type Namespace } from './inspector';
import { PageSize } from './page-size';
import { isAbsent, PAGE, readEntry, type Findings } from './verify-records';

const FIELDS = ['values', 'results', 'files'];
const NOT_INDEXES = [
	'records',
	'totals',
	'failures',
	'reasons',
	'inbox',
	'shadowed',
	'parents',
	'starts',
	'rateEnds',
	'pauses',
	'throttled',
];

function kindOf(key: string, name: string): Entry['kind'] {
	if (key.startsWith('held:')) return 'set';
	if (FIELDS.includes(name)) return 'field';
	return name === 'references' ? 'pointer' : 'sorted';
}

function idOf(queueId: string, name: string, member: string): string {
	if (name === 'groups' || name === 'shared') return idInMember(queueId, member);
	return member.slice(member.lastIndexOf('\0') + 1);
}

/** `size` follows the records behind the members, which Redis reads next. */
async function* membersOf(
	namespace: Namespace,
	key: string,
	most: number,
	size: PageSize,
): AsyncGenerator<string[]> {
	for await (const members of pages(namespace, (at, count) => ['MEMBERS', key, at, count], most))
		while (members.length > 0) yield members.splice(0, size.count);
}

/** From each member of one of a queue's keys, or of a run's held set, back to its record. */
export async function verifyIndex(
	namespace: Namespace,
	key: string,
	findings: Findings,
): Promise<void> {
	const { prefix } = namespace.keys;
	const [owner] = key.split(':');
	const name = key.slice(owner.length + 1);
	const kind = kindOf(key, name);
	if (kind !== 'set') {
		const [state, trashed, exists] = await inspect(namespace, [
			['HEXISTS', namespace.keys.catalog, owner],
			['HEXISTS', `${prefix}trash`, owner],
			['EXISTS', prefix + key],
		]);
		if (!state && exists && !trashed) findings.problem(`${key} belongs to no queue`);
		if (!state || NOT_INDEXES.includes(name)) return;
	}

	// Redis reads the values too, and they can be large.
	const count = name === 'files' ? 2 : kind === 'field' ? 50 : PAGE;
	const size = new PageSize(PAGE);
	for await (const listed of membersOf(namespace, prefix + key, count, size)) {
		// A view that gathers also lists groups.
		const members = listed.filter((member) => !member.endsWith('\0'));
		if (members.length === 0) continue;
		const ids = members.map((member) => idOf(owner, name, member));
		const queueIds = kind === 'set' ? [...new Set(ids.map(queueIdOf))] : [owner];
		const reads = members.flatMap((member, at): Command[] =>
			kind === 'pointer'
				? [['FOLLOW', prefix + key, member, `${prefix}${owner}:records`]]
				: [
						readEntry(prefix, { kind, key, member }),
						['HGET', `${prefix}${queueIdOf(ids[at])}:records`, ids[at]],
					],
		);
		const answers = await inspect(namespace, [...queueIds.map((id) => ['STATE', id]), ...reads]);
		const states = new Map(
			queueIds.map((id, at) => [id, JSON.parse(String(answers[at])) as QueueState | null]),
		);
		const pairs = answers.slice(queueIds.length).flat();
		size.note(sizeOf(pairs.map(String)), members.length);

		members.forEach((member, at) => {
			const [present, text] = [pairs[at * 2], pairs[at * 2 + 1] as string | null];
			const id = kind === 'pointer' ? String(present) : ids[at];
			// A run keeps the IDs from a deleted queue until it ends.
			const state = states.get(kind === 'set' ? queueIdOf(id) : owner);
			if (isAbsent(present) || !state) return;
			// What blocks a reference stays; see verify-archive.ts.
			if (text === null && state.archive && (name === 'references' || name === 'shared')) return;
			if (text === null) return findings.problem(`${key} lists ${id}, which does not exist`);
			const record = readRecord(id, text);
			const belongs = (entry: Entry): boolean => entry.key === key && entry.member === member;
			if (record && !entriesOf(record, state).some(belongs))
				findings.problem(`${key} lists ${id}, which does not belong there`);
		});
	}
}
