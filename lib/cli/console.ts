import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { serveRequest } from '../api/serve';
import type { Client } from '../client/client';
import { invalidInput, messageOf } from '../model/errors';
import { wholeNumber } from '../model/fields';
import { parse } from '../model/parse';
import { connectFromEnvironment, CONNECTION_HELP } from './connection';

/** How long requests under way get to finish when the command is told to end. */
const CLOSING_MS = 5000;

export const usage = `Usage: resource-queue console [options]

Serves the web console and the HTTP API.

  --port <number>    Default: 5680. 0 picks a free one
  --host <address>   Default: 127.0.0.1, which only this machine can reach
  --proxy-hops <n>   How many proxies stand in front, so that X-Forwarded-For is believed. Default: 0
  --n8n-url <url>    The address of n8n, for links to it

Environment:
  RESOURCE_QUEUE_PASSWORD       The admin password. There is no default
${CONNECTION_HELP}`;

const number = (max: number): z.ZodType<number> => z.preprocess(Number, wholeNumber(0, max));

const settingsSchema = z.object({
	port: number(65_535).default(5680),
	host: z.string().min(1, 'must not be empty').default('127.0.0.1'),
	'proxy-hops': number(10).default(0),
	'n8n-url': z
		.url({ protocol: /^https?$/, error: 'must begin with http:// or https://' })
		.optional(),
});
type Settings = z.output<typeof settingsSchema>;

export async function run(args: string[]): Promise<void> {
	const options = Object.fromEntries(
		Object.keys(settingsSchema.shape).map((name) => [name, { type: 'string' } as const]),
	);
	const settings = parse(settingsSchema, parseArgs({ args, options }).values);
	const password = process.env.RESOURCE_QUEUE_PASSWORD ?? '';
	if (password.trim() === '') {
		throw invalidInput(
			'The console has no password',
			'Set the environment variable RESOURCE_QUEUE_PASSWORD.',
		);
	}

	const client = await connectFromEnvironment('Console');
	try {
		const server = createConsoleServer(client, password, settings);
		console.log(`Resource Queue console: ${await listen(server, settings)}`);
		await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
		setTimeout(() => server.closeAllConnections(), CLOSING_MS).unref();
		await once(server.close(), 'close');
	} finally {
		await client.close();
	}
}

export function createConsoleServer(
	client: Client,
	password: string,
	settings: Pick<Settings, 'proxy-hops' | 'n8n-url'>,
): Server {
	const hops = settings['proxy-hops'];
	return createServer((request, response) => {
		const { headers, socket, url = '/' } = request;
		// Each proxy adds its own sender at the end. What stands before that is anyone's claim.
		const senders = [...String(headers['x-forwarded-for'] ?? '').split(','), socket.remoteAddress];
		const isSecure = hops > 0 && headers['x-forwarded-proto'] === 'https';
		void serveRequest(request, response, {
			connect: async () => client,
			password,
			path: url.split('?')[0],
			address: `${isSecure ? 'https' : 'http'}://${headers.host ?? 'localhost'}`,
			sender: senders.at(-1 - hops)?.trim() || (socket.remoteAddress ?? ''),
			instanceUrl: settings['n8n-url'],
			log: (message) => console.error(message),
		});
	});
}

async function listen(server: Server, { host, port }: Settings): Promise<string> {
	try {
		await once(server.listen(port, host), 'listening');
	} catch (error) {
		throw invalidInput(
			`The console cannot listen on ${host}, port ${port} (${messageOf(error)})`,
			'Choose another with --port or --host.',
		);
	}
	const bound = (server.address() as AddressInfo).port;
	return `http://${host.includes(':') ? `[${host}]` : host}:${bound}/`;
}
