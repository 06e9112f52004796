import { Child, type ChildOptions } from './child';
import { ensureProgram } from './programs';

/** The path of the server: the one that the environment names, or else the machine's own. */
export function redisProgram(): string {
	return process.env.RESOURCE_QUEUE_REDIS_SERVER || ensureProgram('redis');
}

/** Starts Redis or a Sentinel, and waits until it has loaded its data and takes commands. */
export async function launchRedis(args: string[], options?: ChildOptions): Promise<Child> {
	const server = new Child(redisProgram(), args, options);
	await server.printed(/Ready to accept connections|Sentinel ID is/);
	return server;
}
