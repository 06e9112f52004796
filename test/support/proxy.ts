import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { freePort, loopback } from '../../scripts/lib/ports';

export interface FaultProxy {
	/** The address to give a Redis client. */
	url: string;
	host: string;
	port: number;
	/** How many connections are open. */
	connections(): number;
	/** Breaks every open connection. New ones work. */
	cut(): void;
	/**
	 * Lets the next request that matches reach the server, and breaks its connection when the
	 * server answers, so that the client never hears. Resolves once that has happened.
	 */
	cutBeforeReply(request?: RegExp): Promise<void>;
	/** Open and new connections carry nothing, and neither end is told: they are half-open. */
	goSilent(): void;
	/** Breaks every open connection, and refuses new ones. */
	refuse(): Promise<void>;
	/** New connections work again. Silent ones stay silent, as they have lost bytes. */
	heal(): Promise<void>;
	/** All connections share this many bytes a second from the server, as on a slow link. */
	throttle(bytesPerSecond: number): void;
	/** New connections go to another server, as behind a load balancer. Open ones stay. */
	retarget(target: Address): void;
	/** Changes what the server says. The length must stay the same. */
	rewrite(change: (text: string) => string): void;
	stop(): Promise<void>;
}

type Address = { host: string; port: number };

interface Link {
	client: Socket;
	server: Socket;
	silent: boolean;
}

/** A TCP proxy on loopback, in front of a server that the test started. */
export async function startProxy(target: Address): Promise<FaultProxy> {
	const port = await freePort();
	const links = new Set<Link>();
	const traps: { request: RegExp; sprung: () => void }[] = [];
	let silent = false;
	let [bytesPerMs, freeAt] = [Infinity, 0];
	let change: ((text: string) => string) | undefined;

	function destroy(link: Link): void {
		links.delete(link);
		link.client.destroy();
		link.server.destroy();
	}

	function pass({ client, server }: Link, bytes: Buffer): void {
		if (bytesPerMs === Infinity) return void client.write(bytes);
		freeAt = Math.max(freeAt, performance.now()) + bytes.length / bytesPerMs;
		server.pause();
		setTimeout(
			() => (client.write(bytes), server.resume()),
			Math.max(0, freeAt - performance.now()),
		);
	}

	const listener = createServer({ noDelay: true }, (client) => {
		const server = connect({ host: target.host, port: target.port, noDelay: true });
		const link = { client, server, silent };
		let trap: (typeof traps)[number] | undefined;
		links.add(link);

		client.on('data', (bytes) => {
			if (link.silent) return;
			if (!trap) {
				const index = traps.findIndex(({ request }) => request.test(bytes.toString('latin1')));
				if (index >= 0) [trap] = traps.splice(index, 1);
			}
			server.write(bytes);
		});
		server.on('data', (bytes) => {
			if (trap) destroy(link);
			else if (!link.silent)
				pass(link, change ? Buffer.from(change(bytes.toString('latin1')), 'latin1') : bytes);
		});
		server.on('close', () => trap?.sprung());

		for (const [socket, other] of [
			[client, server],
			[server, client],
		]) {
			// A close follows every error.
			socket.on('error', () => {});
			socket.on('close', () => {
				if (!link.silent) other.end();
				if (other.destroyed) links.delete(link);
			});
		}
	});

	async function heal(): Promise<void> {
		silent = false;
		if (!listener.listening) await once(listener.listen(port, loopback), 'listening');
	}

	function cut(): void {
		links.forEach(destroy);
	}

	async function refuse(): Promise<void> {
		const closed = new Promise((resolve) => listener.close(resolve));
		cut();
		await closed;
	}

	await heal();
	return {
		url: `redis://${loopback}:${port}`,
		host: loopback,
		port,
		connections: () => [...links].filter(({ client }) => !client.destroyed).length,
		cut,
		cutBeforeReply: (request = /./) => new Promise((sprung) => traps.push({ request, sprung })),
		goSilent() {
			silent = true;
			for (const link of links) link.silent = true;
		},
		refuse,
		heal,
		throttle: (bytesPerSecond) => void (bytesPerMs = bytesPerSecond / 1000),
		retarget: (other) => void (target = other),
		rewrite: (given) => void (change = given),
		stop: refuse,
	};
}
