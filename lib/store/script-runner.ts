import { messageOf } from '../model/errors';
import type { RedisConnection } from './redis-options';
import type { Script } from './scripts';

/** Gets a script into Redis and runs it. `args` begins with the one key. */
export class ScriptRunner {
	/** Some hosted services and ACLs allow scripts but not functions. */
	private functionsAllowed = true;

	async run(
		redis: RedisConnection,
		script: Script,
		args: Array<string | Buffer>,
	): Promise<unknown> {
		const { resident, sha, source } = script;
		if (resident && this.functionsAllowed) {
			try {
				return await redis.call('fcall', [resident.name, '1', ...args]);
			} catch (error) {
				const text = messageOf(error);
				if (/^(NOPERM|ERR unknown command).*fcall/i.test(text)) this.functionsAllowed = false;
				else if (text.startsWith('ERR Function not found')) this.load(redis, resident.library);
				else throw error;
			}
		}
		try {
			return await redis.call('evalsha', [sha, '1', ...args]);
		} catch (error) {
			if (!messageOf(error).startsWith('NOSCRIPT')) throw error;
			return redis.call('eval', [source, '1', ...args]);
		}
	}

	/** For the calls to come. This one goes as a script. */
	private load(redis: RedisConnection, library: string): void {
		for (const node of 'nodes' in redis ? redis.nodes('master') : [redis]) {
			node.call('function', ['load', 'replace', library]).catch((error: unknown) => {
				if (/^(NOPERM|ERR)/.test(messageOf(error))) this.functionsAllowed = false;
			});
		}
	}
}
