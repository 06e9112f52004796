import { messageOf, QueueError } from '../model/errors';

const PASSING_REPLY =
	/^(LOADING|BUSY|READONLY|MASTERDOWN|CLUSTERDOWN|TRYAGAIN|UNBLOCKED|NOREPLICAS)\b/;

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
	const text = messageOf(error);
	const redis = `Redis at ${address}`;

	if (/NOAUTH|WRONGPASS|invalid password/.test(text)) {
		const problem = text.includes('NOAUTH')
			? 'needs a password'
			: 'refused the user name or password';
		return new QueueError(
			'redisAuth',
			`${redis} ${problem}`,
			'Check the user and password in the credential.',
		);
	}
	if (/NOPERM|unknown command .eval|user executing the script|ACL failure/i.test(text)) {
		return new QueueError(
			'redisDenied',
			`${redis} does not let this user run the queue's scripts or commands`,
			'Allow scripting, and the keys and channels that start with "rq:", in the ACL of this Redis user.',
		);
	}
	if (/\bOOM\b/.test(text)) {
		return new QueueError(
			'redisFull',
			`${redis} is out of memory, so it takes nothing new`,
			'Delete finished resources, set a retention period, or raise "maxmemory" in Redis.',
		);
	}
	if (/DB index is out of range|SELECT is not allowed/.test(text)) {
		return new QueueError(
			'invalidInput',
			`${redis} has no database of that number`,
			'Use database 0.',
		);
	}
	if (/^MOVED /.test(text)) {
		return new QueueError(
			'invalidInput',
			`${redis} is part of a cluster`,
			'Choose Cluster in the credential.',
		);
	}
	if (/CERT|ERR_SSL|ERR_TLS|UNABLE_TO_VERIFY/.test(code ?? '')) {
		return new QueueError(
			'redisTls',
			`The TLS connection to ${redis} failed (${code})`,
			'Check that the server uses TLS and that the host name matches its certificate. For a private CA, add its certificate to the credential.',
		);
	}
	if (name === 'ReplyError' && !PASSING_REPLY.test(text)) {
		const reply = text.split(', with args')[0].slice(0, 300);
		return new QueueError(
			'redisError',
			`${redis} answered with an error (${reply})`,
			'See the log of the Redis server.',
		);
	}
	const cause = name === 'ReplyError' ? text.split(' ')[0] : (code ?? 'no answer');
	return new QueueError(
		'redisUnreachable',
		`${redis} cannot be reached (${cause})`,
		'Check that Redis is running, and that the host, port and TLS setting in the credential are right.',
	);
}
