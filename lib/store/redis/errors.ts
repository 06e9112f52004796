import { messageOf, QueueError, type ErrorCode } from '../../model/errors';

export const FREE_MEMORY =
	'Delete finished resources, set a retention period, or raise "maxmemory" in Redis.';

/**
 * What Redis may answer, what that means and what to do. `redisUnreachable` marks what can pass by
 * itself, so that calls wait for it to.
 */
const CAUSES: Array<[answer: RegExp, code: ErrorCode, problem: string, fix: string]> = [
	[
		/sentinels are unreachable.*(NOAUTH|WRONGPASS)/,
		'redisAuth',
		'is a Sentinel that needs a password, or another one',
		"Check the Sentinel's user and password in the credential.",
	],
	[/NOAUTH/, 'redisAuth', 'needs a password', 'Check the user and password in the credential.'],
	[
		/WRONGPASS|invalid password/,
		'redisAuth',
		'refused the user name or password',
		'Check the user and password in the credential.',
	],
	[
		/unknown command .(eval|get)/i,
		'redisDenied',
		'runs no scripts: they are switched off, or it is a Sentinel',
		'Allow EVAL and EVALSHA in Redis, or choose Sentinel in the credential.',
	],
	[
		/NOPERM|user executing the script|ACL failure/i,
		'redisDenied',
		"does not let this user run the queue's scripts or commands",
		'Give this Redis user the rights that docs/redis.md lists: scripting, INFO, WAIT, and the keys and channels that start with "rq:".',
	],
	[
		/^DENIED/,
		'redisDenied',
		'is in protected mode, and takes no connections from other hosts',
		'Give Redis a password, and put it in the credential.',
	],
	[/\bOOM\b/, 'redisFull', 'is out of memory, so it takes nothing new', FREE_MEMORY],
	[
		/DB index is out of range|SELECT is not allowed/,
		'invalidInput',
		'has no database of that number',
		'Use database 0.',
	],
	[/^MOVED /, 'invalidInput', 'is part of a cluster', 'Choose Cluster in the credential.'],
	[
		/cluster support disabled/,
		'invalidInput',
		'is not part of a cluster',
		'Choose a single server in the credential.',
	],
	[
		/No such master with that name/,
		'invalidInput',
		'is a Sentinel that watches no master of that name',
		"Check the master's name in the credential.",
	],
	[
		/^(ERR )?-?READONLY/,
		'redisUnreachable',
		'is a read-only replica',
		'Give the address of the master, or use Sentinel.',
	],
	[
		/^(ERR )?-?MISCONF/,
		'redisUnreachable',
		'cannot write to its disk, so it takes no changes',
		'Free space on its disk, and see the log of the Redis server.',
	],
	[
		/max number of clients/,
		'redisUnreachable',
		'takes no more connections',
		'Raise "maxclients" in Redis.',
	],
];

const PASSING_REPLY = /^(LOADING|BUSY|MASTERDOWN|CLUSTERDOWN|TRYAGAIN|UNBLOCKED|NOREPLICAS)\b/;

/**
 * Names the cause of an ioredis error. The original is never attached: it carries the command's
 * arguments, which can be a password or users' data.
 */
export function explainRedisError(error: unknown, address: string): QueueError {
	if (error instanceof QueueError) return error;
	const { name, code, lastNodeError } = error as {
		name?: string;
		code?: string;
		lastNodeError?: unknown;
	};
	if (lastNodeError) return explainRedisError(lastNodeError, address);
	// Redis repeats the arguments of a command that it does not know.
	const [text] = messageOf(error).split(', with args');
	const redis = `Redis at ${address}`;

	const known = CAUSES.find(([answer]) => answer.test(text));
	if (known) return new QueueError(known[1], `${redis} ${known[2]}`, known[3]);
	if (/CERT|ERR_SSL|ERR_TLS|UNABLE_TO_VERIFY/.test(code ?? '')) {
		return new QueueError(
			'redisTls',
			`The TLS connection to ${redis} failed (${code})`,
			'Check that the server uses TLS and that the host name matches its certificate. For a private CA, add its certificate to the credential.',
		);
	}
	if (name === 'ReplyError' && !PASSING_REPLY.test(text)) {
		return new QueueError(
			'redisError',
			`${redis} answered with an error (${text.slice(0, 300)})`,
			'See the log of the Redis server.',
		);
	}
	const cause = name === 'ReplyError' ? text.split(' ')[0] : (code ?? 'no answer');
	return new QueueError(
		'redisUnreachable',
		`${redis} cannot be reached (${cause})`,
		'Check that Redis is running, and that the host and port in the credential are right.',
	);
}
