import { Child, type ChildOptions } from './child';
import { ensureProgram } from './programs';

/** Starts Redis or a Sentinel, and waits until it has loaded its data and takes commands. */
export async function launchRedis(args: string[], options?: ChildOptions): Promise<Child> {
	const server = new Child(ensureProgram('redis'), args, options);
	await server.printed(/Ready to accept connections|Sentinel ID is/);
	return server;
}
