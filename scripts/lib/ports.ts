import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

export const loopback = '127.0.0.1';

export function isPortFree(port: number): Promise<boolean> {
	return new Promise((resolve) => {
		const server = createServer();
		server.once('error', () => resolve(false));
		server.listen(port, loopback, () => server.close(() => resolve(true)));
	});
}

/**
 * A free loopback port from below the range that systems give to outgoing connections, so that
 * none of those takes it while its server starts or restarts. It leaves room for the port 10,000
 * higher that a Redis Cluster node also opens.
 */
export async function freePort(): Promise<number> {
	for (;;) {
		const port = randomInt(12_000, 22_000);
		if (await isPortFree(port)) return port;
	}
}
