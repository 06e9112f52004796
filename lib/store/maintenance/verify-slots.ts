import { inspect, pages, type Command, type Namespace } from './inspector';
import { PAGE, type Findings } from './verify-records';

type Claim = { id: string; slots: number; branches?: string[]; ticket?: string };

const claimsIn = (stored: unknown): Claim[] => JSON.parse(String(stored ?? '[]')) as Claim[];

/** Checks one key of the named slots against the others. `key` is without the namespace's prefix. */
export async function verifySlots(
	namespace: Namespace,
	key: string,
	findings: Findings,
): Promise<void> {
	const { prefix } = namespace.keys;
	const [, kind, owner] = /^slots:(\w+):?(.*)$/s.exec(key)!;
	const keyOf = (...parts: string[]): string => [`${prefix}slots`, ...parts].join(':');
	const read = (...commands: Command[]): Promise<unknown[]> => inspect(namespace, commands);

	async function isNameUsed(name: string): Promise<boolean> {
		const [isListed, used] = await read(
			['HEXISTS', keyOf('names'), name],
			['EXISTS', keyOf('holders', name), keyOf('line', name)],
		);
		return !isListed || used !== 0;
	}

	async function areClaimsListed(name: string): Promise<boolean> {
		const [before] = await read(['HGET', prefix + key, name]);
		const claims = claimsIn(before);
		const [now, run, ...scores] = await read(
			['HGET', prefix + key, name],
			['HGET', `${prefix}runs`, owner],
			...claims.map(({ id, branches }) => [
				'ZSCORE',
				keyOf(branches ? 'holders' : 'line', name),
				`${owner} ${id}`,
			]),
		);
		if (now !== before || now === null) return true;
		const isListed = ({ branches, slots, ticket }: Claim, at: number): boolean =>
			Number(scores[at]) === (branches ? slots : Number(ticket));
		const { hasSlots } = JSON.parse(String(run ?? '{}')) as { hasSlots?: true };
		return hasSlots === true && claims.every(isListed);
	}

	async function isMemberClaimed(member: string): Promise<boolean> {
		const at = member.lastIndexOf(' ');
		const [score, count, isNamed, stored] = await read(
			['ZSCORE', prefix + key, member],
			['ZCARD', prefix + key],
			['HEXISTS', keyOf('names'), owner],
			['HGET', keyOf('of', member.slice(0, at)), owner],
		);
		if (score === null) return true;
		const claim = claimsIn(stored).find(({ id }) => id === member.slice(at + 1));
		if (!claim || !isNamed) return false;
		return kind === 'line' ? !claim.branches : !!claim.branches && Number(count) <= claim.slots;
	}

	const check = { names: isNameUsed, of: areClaimsListed }[kind] ?? isMemberClaimed;
	const page = (cursor: string, count: number): Command => ['MEMBERS', prefix + key, cursor, count];
	for await (const members of pages(namespace, page, PAGE)) {
		const verdicts = await Promise.all(members.map(check));
		for (const member of members.filter((_, at) => !verdicts[at]))
			findings.problem(`${key} lists ${member}, which does not belong there`);
	}
}
