import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { connect, type Client } from '../../../lib';
import type { Input, Output, Role, RouteName } from '../../../lib/api/contract';
import { methodOf } from '../../../lib/api/route-names';
import { createConsoleServer } from '../../../lib/cli/console';
import { startRedis, type TestRedis } from '../../support/redis';

export const password = 'correct horse battery staple';

type Query = Record<string, string | number | string[]>;

/** Calls the API at `base` with one token. */
export class Caller {
	constructor(
		readonly base: string,
		readonly token = '',
		private readonly headers: Record<string, string> = {},
	) {}

	static async signIn(base: string, given = password) {
		return new Caller(
			base,
			(await new Caller(base).call('session/start', { password: given })).token,
		);
	}

	send(path: string, body?: string | Uint8Array, type = 'application/json') {
		const method = methodOf(path);
		return fetch(`${this.base}/${path}`, {
			method,
			body: method === 'get' ? undefined : (body as string),
			headers: {
				'content-type': type,
				...(this.token && { authorization: `Bearer ${this.token}` }),
				...this.headers,
			},
		});
	}

	request(name: string, input: unknown = {}) {
		return this.send(name, JSON.stringify(input));
	}

	upload(name: 'import/add' | 'import/preview', query: Query, file: string | Uint8Array) {
		const pairs = Object.entries(query).flatMap(([key, values]) =>
			[values].flat().map((value): [string, string] => [key, String(value)]),
		);
		return this.send(`${name}?${new URLSearchParams(pairs)}`, file, 'application/octet-stream');
	}

	call<Name extends RouteName>(name: Name, input = {} as Input<Name>): Promise<Output<Name>> {
		return accepted(this.request(name, input));
	}

	refusal(name: RouteName, input: unknown = {}) {
		return refused(this.request(name, input));
	}

	async newKey(role: Role, queues?: string[]) {
		const { secret } = await this.call('keys/create', { name: unique(role), role, queues });
		return new Caller(this.base, secret);
	}

	async newQueue(settings: Omit<Input<'queues/create'>, 'queue'> = {}, queue = unique('Queue')) {
		return (await this.call('queues/create', { queue, retryDelayMs: 0, ...settings })).name;
	}

	/** Returns the IDs. */
	async add(queue: string, ...resources: Input<'resources/add'>['resources']) {
		return (await this.call('resources/add', { queue, resources })).resources.map(({ id }) => id);
	}

	async list(queue: string) {
		return (await this.call('resources/list', { queue, limit: 1000 })).resources;
	}
}

let count = 0;
export const unique = (name: string) => `${name} ${++count}.`;

export async function accepted<Body>(sent: Promise<Response>): Promise<Body> {
	const response = await sent;
	if (!response.ok) throw new Error(`${response.url}: ${response.status} ${await response.text()}`);
	return (await response.json()) as Body;
}

export async function refused(sent: Promise<Response>) {
	const response = await sent;
	if (response.ok) throw new Error(`${response.url} was not refused`);
	const { error } = (await response.json()) as { error: { code: string; message: string } };
	return { status: response.status, ...error };
}

/** One proxy is said to stand in front, so that a test can come from any address. */
export async function serve(client: Client, adminPassword = password) {
	const server = createConsoleServer(client, adminPassword, { 'proxy-hops': 1 });
	await once(server.listen(0, '127.0.0.1'), 'listening');
	return {
		base: `http://127.0.0.1:${(server.address() as AddressInfo).port}/api`,
		stop() {
			server.close().closeAllConnections();
		},
	};
}

/** A console on a Redis of its own, for all the tests of a file. */
export function useApi() {
	const api = {} as { redis: TestRedis; client: Client; base: string; admin: Caller; stop(): void };
	beforeAll(async () => {
		api.redis = await startRedis();
		api.client = await connect({ url: api.redis.url });
		Object.assign(api, await serve(api.client));
		api.admin = await Caller.signIn(api.base);
	});
	afterAll(async () => {
		api.stop();
		await api.client.close();
		await api.redis.stop();
	});
	return api;
}
