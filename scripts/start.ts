// `npm start`: Redis and n8n on this machine, with the package and its examples in place.
import { join } from 'node:path';
import { liveChildren, type Child } from './lib/child';
import { ensureN8n } from './lib/install-n8n';
import { N8nClient } from './lib/n8n-client';
import { ensureProgram } from './lib/programs';
import { say, step } from './lib/progress';
import { consoleUrl, provision } from './start/provision';
import { n8nLogFile, startLocalN8n, startLocalRedis } from './start/servers';
import { dataFolder, openState, writePrivateFile, type State } from './start/state';

const signInFile = join(dataFolder, 'sign-in.txt');
let stopping = false;

/** Stops what was started, newest first, so that n8n still has Redis while it finishes. */
async function shutDown(exitCode: number, message: string): Promise<void> {
	if (stopping) return;
	stopping = true;
	say(message);
	while (liveChildren.size > 0) await [...liveChildren].at(-1)?.stop();
	process.exit(exitCode);
}

function shutDownWith(child: Child): void {
	void child.exited.then(() => shutDown(1, child.failure('stopped unexpectedly').message));
}

async function signIn(n8n: N8nClient, { owner }: State): Promise<boolean> {
	if (!(await n8n.hasOwner())) {
		await n8n.setUpOwner(owner);
		return true;
	}
	try {
		await n8n.signIn(owner);
		return true;
	} catch (error) {
		say(`${(error as Error).message}
The examples and the Redis credential were left as they are. If you changed the owner's e-mail
address or password, put the new ones in ${join(dataFolder, 'state.json')}.`);
		return false;
	}
}

async function announce(
	state: State,
	editor: string,
	webConsole: string | undefined,
	redisUrl?: string,
): Promise<void> {
	const directions = (show: (password: string) => string): string => `
  n8n editor:   ${editor}
    E-mail:     ${state.owner.email}
    Password:   ${show(state.owner.password)}

  Web console:  ${webConsole ?? 'publish the console workflow in n8n to get it'}
    Password:   ${show(state.consolePassword)}
`;
	const forRobots = redisUrl ? `\n  Redis:        ${redisUrl}\n` : '';
	await writePrivateFile(signInFile, directions((password) => password) + forRobots);

	// Passwords go to a person's screen, but never into a pipe or a log.
	say(directions((password) => (process.stdout.isTTY ? password : `see ${signInFile}`)));
	say(`Your data and passwords are kept in ${dataFolder}, and n8n logs to ${n8nLogFile}.`);
	say('Ready. Press Ctrl-C to stop.');
}

async function start(): Promise<void> {
	const givenRedisUrl = process.env.REDIS_URL;
	const state = await openState();
	// This may ask for a password, so it comes before the long wait.
	if (!givenRedisUrl) ensureProgram('redis');
	await ensureN8n();

	if (givenRedisUrl) say('Using the Redis that REDIS_URL names.');
	const redis = givenRedisUrl
		? { url: givenRedisUrl, child: undefined }
		: await startLocalRedis(state);
	if (redis.child) shutDownWith(redis.child);
	const server = await startLocalN8n(state);
	shutDownWith(server.child);

	const n8n = new N8nClient(server.url);
	let webConsole: string | undefined = 'see the console workflow in n8n';
	if (await signIn(n8n, state)) {
		await step('Putting the credentials and examples in place', () =>
			provision(n8n, state, redis.url),
		);
		webConsole = await consoleUrl(n8n, state);
	}
	await announce(state, server.url, webConsole, redis.child && redis.url);
}

// A terminal that has closed must not cut the orderly stop short.
process.stdout.on('error', () => {});
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
	process.on(signal, () => void shutDown(0, '\nStopping...'));
}
start().catch((error: Error) => shutDown(1, `\n${error.message}`));
