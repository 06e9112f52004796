// Runs inside n8n: the benchmark's two nodes talk to it over one loopback connection.
import { connect, type Socket } from 'node:net';
import { createInterface, type Interface } from 'node:readline';

let line: { socket: Socket; commands: Interface } | undefined;

export function benchLine(): NonNullable<typeof line> {
	if (!line) {
		const socket = connect({
			host: '127.0.0.1',
			port: Number(process.env.BENCH_PORT),
			noDelay: true,
		});
		line = { socket, commands: createInterface(socket) };
	}
	return line;
}
