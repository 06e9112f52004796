import type { z } from 'zod';
import type { GroupInfo, GroupPage, listGroupsSchema } from '../../model/groups';
import type { Caller } from '../core/caller';
import { escapeText, isoTime, optionalTime, unescapeText } from '../core/records';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { listOf } from '../redis/transport';
import type { Store } from '../store';

type StoredGroup = Pick<GroupInfo, 'name' | 'open' | 'held' | 'ready'> & {
	waitsFor?: GroupInfo['waitsFor'];
	waitsUntil?: number;
	oldestAt: number;
};
type Listing = z.output<typeof listGroupsSchema>;

const LIST_GROUPS = new Script<Listing, { groups: StoredGroup[]; more?: true }>(
	'groups/list-groups',
	IDEMPOTENT,
);
const END_PAUSE = new Script<Caller & { group?: string }, boolean>('groups/end-pause');

function readGroup(stored: StoredGroup): GroupInfo {
	const { open, held, ready } = stored;
	return {
		name: unescapeText(stored.name),
		open,
		held,
		ready,
		oldestAt: isoTime(stored.oldestAt),
		waitsFor: stored.waitsFor ?? null,
		waitsUntil: optionalTime(stored.waitsUntil),
	};
}

export async function listGroups(
	store: Store,
	queue: string,
	{ startsWith, after, limit }: Listing,
): Promise<GroupPage> {
	const groups: GroupInfo[] = [];
	for (let cursor = after; ;) {
		const request = {
			startsWith: escapeText(startsWith),
			after: cursor && escapeText(cursor),
			limit: limit - groups.length,
		};
		const { result } = await store.callQueue(LIST_GROUPS, queue, request, { alone: true });
		groups.push(...listOf(result.groups).map(readGroup));
		if (!result.more) return { groups, cursor: null };
		cursor = groups.at(-1)!.name;
		if (groups.length === limit) return { groups, cursor };
	}
}

/** False if the group, or with none the queue, was not held back. */
export async function endPause(
	store: Store,
	caller: Caller,
	queue: string,
	group?: string,
): Promise<boolean> {
	const request = { ...caller, group: group && escapeText(group) };
	return (await store.callQueue(END_PAUSE, queue, request)).result;
}
