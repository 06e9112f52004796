import { messageOf } from '../../model/errors';
import type { RedisConnection } from './options';
import type { Code, Script } from './scripts';

/** Named after its hash, so that hosts with different versions of the package can share a Redis. */
const functionName = (sha: string): string => `rq_${sha.slice(0, 16)}`;

/** Redis lets a library do next to nothing while it loads, so the modules are built on the first call. */
function libraryOf({ sha, body, flag }: Code): string {
	const name = functionName(sha);
	return `#!lua name=${name}\n${body}
local main
local function callback(keys, args) main = main or build() return main(keys, args) end
redis.register_function({ function_name = '${name}', callback = callback, flags = { ${flag ? `'${flag}'` : ''} } })`;
}

/** Gets a script into Redis and runs it. `args` begins with the one key. */
export class ScriptRunner {
	/** Some hosted services and ACLs allow scripts but not functions. */
	private functionsAllowed = true;

	async run(
		redis: RedisConnection,
		script: Script,
		args: Array<string | Buffer>,
	): Promise<unknown> {
		const { sha, source } = script.code;
		if (script.options.asFunction && this.functionsAllowed) {
			try {
				return await redis.call('fcall', [functionName(sha), '1', ...args]);
			} catch (error) {
				const text = messageOf(error);
				if (/^(NOPERM|ERR unknown command).*fcall/i.test(text)) this.functionsAllowed = false;
				else if (text.startsWith('ERR Function not found'))
					this.load(redis, libraryOf(script.code));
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
