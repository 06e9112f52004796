import { QueueError } from '../../model/errors';
import type { Connection } from './connection';
import type { RedisConnection } from './options';
import { Script } from './scripts';

const RIGHTS = new Script('redis/rights', { raw: true });
const OLDEST_REDIS_MAJOR = 7;
/** With no limit set, Redis may have this share of its host's memory. */
const HOST_SHARE = 0.8;
/** New work stops at this share of the limit, which leaves room to finish what is there. */
const NEW_WORK_SHARE = 0.9;
/** More keys with an expiry time than job queues keep for their locks. */
const CACHE_KEYS = 100;

/** The fields of INFO. Hosted services often forbid CONFIG, and INFO inside a script, but not this. */
export type ServerFacts = Partial<Record<string, string>>;

/** Runs a command that has no key on the server that holds `key`. Also gives that key's value. */
export async function askServerOf(
	redis: RedisConnection,
	key: string,
	command: Array<string | number>,
): Promise<[answer: unknown, value: string | null]> {
	// A cluster sends a whole pipeline to the shard of its one key.
	const [value, answer] = (await redis.pipeline([['get', key], command]).exec())!;
	if (value[0] ?? answer[0]) throw value[0] ?? answer[0];
	return [answer[1], value[1] as string | null];
}

export function parseInfo(text: unknown): ServerFacts {
	return Object.fromEntries(
		String(text)
			.split('\r\n')
			.map((line) => line.split(/:(.*)/, 2)),
	);
}

/** Names the server process. No cursor of a scan outlives it. */
export async function readProcessId(redis: RedisConnection, key: string): Promise<string> {
	const [text] = await askServerOf(redis, key, ['info', 'server']);
	return parseInfo(text).run_id ?? '';
}

export function assertRecentEnough({ redis_version: version }: ServerFacts): void {
	if (Number.parseInt(version ?? '', 10) < OLDEST_REDIS_MAJOR) {
		throw new QueueError(
			'redisTooOld',
			`Redis ${version} is too old`,
			`Upgrade to Redis ${OLDEST_REDIS_MAJOR}.0 or newer.`,
		);
	}
}

export function findEviction({
	maxmemory,
	maxmemory_policy: policy,
}: ServerFacts): QueueError | undefined {
	// A hosted service may keep its cap to itself.
	if (maxmemory === '0' || !policy?.startsWith('allkeys-')) return undefined;
	return new QueueError(
		'redisEvicts',
		`Redis is set to throw keys away when it is full (maxmemory-policy ${policy}), so resources could be lost`,
		'Set "maxmemory-policy noeviction" in Redis, or use a Redis that is not a cache.',
	);
}

const valuesOf = (facts: ServerFacts, field: RegExp): string[] =>
	Object.entries(facts).flatMap(([name, value]) => (field.test(name) ? value! : []));
const numberIn = (value: string, name: string): number =>
	Number(new RegExp(`\\b${name}=(\\d+)`).exec(value)?.[1] ?? 0);

/** For each replica, the seconds since it was last heard from. */
export function replicaLags(facts: ServerFacts): number[] {
	const online = valuesOf(facts, /^slave\d+$/).filter((each) => each.includes('state=online'));
	return online.map((replica) => numberIn(replica, 'lag'));
}

export interface Memory {
	used: number;
	/** Nothing is added past this. */
	limit: number;
	limitForNewWork: number;
	/** Redis has no limit of its own. */
	byHost: boolean;
}

export function memoryOf(facts: ServerFacts): Memory {
	const used = Number(facts.used_memory ?? 0);
	const [own, host] = [Number(facts.maxmemory), Number(facts.total_system_memory)];
	const expiring = valuesOf(facts, /^db\d+$/).some((db) => numberIn(db, 'expires') > CACHE_KEYS);
	// Another program's cache keeps Redis at its limit, and gives way. Only Redis knows how far.
	if (own && expiring && facts.maxmemory_policy?.startsWith('volatile-'))
		return { used, limit: Infinity, limitForNewWork: Infinity, byHost: false };
	const limit = own || host * HOST_SHARE || Infinity;
	return { used, limit, limitForNewWork: limit * NEW_WORK_SHARE, byHost: !own };
}

/** Refuses a user whom Redis would stop halfway through a script. Else says how the data stands. */
export async function checkRights(
	connection: Connection,
	catalogKey: string,
): Promise<{ frozen: boolean; format: number | null }> {
	const { source } = RIGHTS.code;
	const reply = await connection.send((redis) => redis.eval(source, 1, catalogKey));
	const [denied, [frozen, format]] = reply as [string[], Array<string | null>];
	if (denied.length === 0) return { frozen: frozen !== null, format: format ? +format : null };
	throw new QueueError(
		'redisDenied',
		`Redis at ${connection.where} does not let this user run ${denied.join(', ')} on the queue's keys and channels`,
		'Give this Redis user the rights that docs/redis.md lists.',
	);
}
