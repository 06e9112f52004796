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
const ANNOUNCE_MS = 60_000;

export const usage = `Usage: resource-queue console [options]

Serves the web console and the HTTP API.

  --port <number>    Default: 5680. 0 picks a free one
  --host <address>   Default: 127.0.0.1, which only this machine can reach
  --proxy-hops <n>   How many proxies stand in front, so that X-Forwarded-For is believed. Default: 0
  --n8n-url <url>    The address of n8n, for links to it
  --url <url>        The console's own address, for the links in events. Default: where it listens,
                     unless that is every interface or a proxy stands in front

Environment:
  RESOURCE_QUEUE_PASSWORD       The admin password. There is no default
${CONNECTION_HELP}`;

const number = (max: number): z.ZodType<number> => z.preprocess(Number, wholeNumber(0, max));

const webAddress = z.url({ protocol: /^https?$/, error: 'must begin with http:// or https://' });

const settingsSchema = z.object({
	port: number(65_535).default(5680),
	host: z.string().min(1, 'must not be empty').default('127.0.0.1'),
	'proxy-hops': number(10).default(0),
	'n8n-url': webAddress.optional(),
	url: webAddress.refine((url) => !url.includes('#'), 'must have no # in it').optional(),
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

	const client = await connectFromEnvironment('Console', true);
	try {
		const server = createConsoleServer(client, password, settings);
		const listening = await listen(server, settings);
		const isEverywhere = ['0.0.0.0', '::'].includes((server.address() as AddressInfo).address);
		const address = settings.url ?? (isEverywhere || settings['proxy-hops'] > 0 ? null : listening);
		const withdraw = address === null ? undefined : keepAnnounced(client, address);
		console.log(`Resource Queue console: ${listening}`);
		await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
		setTimeout(() => server.closeAllConnections(), CLOSING_MS).unref();
		await Promise.all([once(server.close(), 'close'), withdraw?.()]);
	} finally {
		await client.close();
	}
}

/** Until the returned function is called, or for a few minutes after the process has died. */
function keepAnnounced({ consoles }: Client, address: string): () => Promise<void> {
	const entry = { owner: `command ${process.pid} ${address}`, address };
	const complain = (error: unknown): void =>
		console.error(`The console's address, for links, is not up to date: ${messageOf(error)}`);
	const announce = (): void => void consoles.announce(entry, 3 * ANNOUNCE_MS).catch(complain);
	const timer = setInterval(announce, ANNOUNCE_MS);
	announce();
	return () => {
		clearInterval(timer);
		return consoles.withdraw(entry).catch(complain);
	};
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
