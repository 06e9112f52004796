import { join } from 'node:path';
import { ensureN8n } from '../../scripts/lib/install-n8n';
import { addPackageToN8n, installPackage } from '../../scripts/lib/install-package';
import { freePort, loopback } from '../../scripts/lib/ports';
import { tempFolder } from '../../scripts/lib/temp';
import { N8nTestClient } from './n8n/client';
import { openDatabase, owner } from './n8n/database';
import { N8nProcess } from './n8n/process';
import { startRedis } from './redis';

export type { Credential } from '../../scripts/lib/workflow';
export { outputOf, type Execution, type ExecutionSummary } from './n8n/execution';
export { owner };

export interface N8nOptions {
	/** n8n settings for every process. None is taken from the test's own environment. */
	env?: Record<string, string>;
	/** Queue mode is a main and workers, on a PostgreSQL and a Redis of their own. */
	mode?: 'regular' | 'queue';
	/** How many workers queue mode has. The default is 2. */
	workers?: number;
	/** An installed copy of the package to load, in place of a fresh build of this checkout. */
	packageFolder?: string;
}

interface Stoppable {
	stop(): Promise<void>;
}

export class TestN8n extends N8nTestClient {
	constructor(
		url: string,
		readonly main: N8nProcess,
		readonly workers: N8nProcess[],
		private readonly services: Stoppable[],
	) {
		super(url);
	}

	/** What the main process and the workers have logged. */
	logs(): string {
		return [this.main, ...this.workers].map((each) => each.logs()).join('\n');
	}

	/** Ends everything that `startN8n` started, at once. */
	async stop(): Promise<void> {
		await Promise.all([this.main, ...this.workers].map((each) => each.kill()));
		await Promise.all(this.services.map((service) => service.stop()));
	}
}

/**
 * Real n8n, signed in, with the package installed from its tarball. The queues' Redis is the
 * test's to start:
 *
 *     const [redis, n8n] = await Promise.all([startRedis(), startN8n()]);
 *     const credential = await n8n.createRedisCredential(redis);
 *     const id = await n8n.publish(chain([queueTrigger('Invoices'), noOp()]), [credential]);
 *     await n8n.waitForExecutions(id, 1);
 */
export async function startN8n(options: N8nOptions = {}): Promise<TestN8n> {
	const queueMode = options.mode === 'queue';
	const temp = tempFolder('n8n');
	const packageFolder = options.packageFolder ?? join(temp.path, 'package');

	await ensureN8n();
	const [database, redis, port] = await Promise.all([
		openDatabase(queueMode ? 'postgres' : 'sqlite'),
		queueMode ? startRedis() : undefined,
		freePort(),
		options.packageFolder ?? installPackage(packageFolder),
	]);
	const env = {
		HOME: temp.path,
		N8N_PORT: String(port),
		...database.env,
		...(redis && {
			EXECUTIONS_MODE: 'queue',
			OFFLOAD_MANUAL_EXECUTIONS_TO_WORKERS: 'true',
			QUEUE_BULL_REDIS_HOST: redis.host,
			QUEUE_BULL_REDIS_PORT: String(redis.port),
		}),
		...options.env,
	};

	async function prepare(name: string, command: string): Promise<N8nProcess> {
		const userFolder = join(temp.path, name);
		await addPackageToN8n(packageFolder, userFolder);
		return new N8nProcess({ label: `n8n ${name}`, userFolder, args: [command], env });
	}
	const main = await prepare('main', 'start');
	const workers = await Promise.all(
		Array.from({ length: queueMode ? (options.workers ?? 2) : 0 }, (_, index) =>
			prepare(`worker-${index}`, 'worker'),
		),
	);

	const services = [database, ...(redis ? [redis] : []), { stop: () => temp.remove() }];
	const n8n = new TestN8n(`http://${loopback}:${port}`, main, workers, services);
	try {
		await Promise.all([main, ...workers].map((each) => each.restart()));
		await n8n.signIn(owner);
	} catch (error) {
		await n8n.stop();
		throw error;
	}
	return n8n;
}
