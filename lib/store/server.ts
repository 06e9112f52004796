import { QueueError } from '../model/errors';
import type { Link } from './link';
import { loadScript } from './scripts';

const OLDEST_REDIS_MAJOR = 7;

export type ServerFacts = Partial<Record<string, string>>;

/** The fields of INFO. Hosted services often forbid CONFIG, but not this. */
export async function readServerFacts(link: Link, catalogKey: string): Promise<ServerFacts> {
	// Through a script, so that a cluster answers from the shard that holds the namespace.
	const text = await link.send((redis) => redis.eval("return redis.call('INFO')", 1, catalogKey));
	return Object.fromEntries(
		String(text)
			.split('\r\n')
			.map((line) => line.split(':', 2)),
	);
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

export function assertKeepsKeys({ maxmemory, maxmemory_policy: policy }: ServerFacts): void {
	// A hosted service may keep its cap to itself.
	if (maxmemory !== '0' && policy?.startsWith('allkeys-')) {
		throw new QueueError(
			'redisEvicts',
			`Redis is set to throw keys away when it is full (maxmemory-policy ${policy}), so resources could be lost`,
			'Set "maxmemory-policy noeviction" in Redis, or use a Redis that is not a cache.',
		);
	}
}

/** Refuses a user whom Redis would stop halfway through a script. True during a backup or restore. */
export async function checkRights(link: Link, catalogKey: string): Promise<{ held: boolean }> {
	const { source } = loadScript('maintenance/rights');
	const reply = await link.send((redis) => redis.eval(source, 1, catalogKey));
	const [held, denied] = reply as [number, string[]];
	if (denied.length === 0) return { held: held === 1 };
	throw new QueueError(
		'redisDenied',
		`Redis at ${link.where} does not let this user run ${denied.join(', ')} on the queue's keys and channels`,
		'Give this Redis user the rights that docs/redis.md lists.',
	);
}
