// A worker of ten handlers, one of which blocks its process past the lease or kills it.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../lib';

const LEASE_MS = 600;

async function work([url, namespace]: string[]) {
	const client = await connect({ url, namespace });
	const handle = async ({ value }: { value: unknown }) => {
		await sleep(typeof value === 'number' ? 100 : 20);
		if (value === 'dies') process.kill(process.pid, 'SIGKILL');
		if (value === 'blocks')
			Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LEASE_MS * 4);
	};
	client
		.queue('Work')
		.work(handle, { concurrency: 10, leaseMs: LEASE_MS, onError: () => undefined });
}

void work(process.argv.slice(2));
