import { Queue, UnrecoverableError, WaitingError, Worker, type Job } from 'bullmq';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, invalidInput, QueueError } from '../model/errors';
import { isRecord } from '../model/json';
import type { Created, NewResource } from '../model/resource';
import { callerOf } from '../store/core/caller';
import type { RedisConnection } from '../store/redis/options';
import { isHeldUp } from '../store/resources/deliveries';
import { confirmJob, createForJob } from '../store/resources/intake';
import type { Store } from '../store/store';
import { ignore, openBull, WAIT_S } from './bull';

export const INTAKE_QUEUE = 'intake';
/** How soon another host takes over the job of one that died. */
const STALL_MS = 15_000;
const PAUSE_MS = 1000;
const BASE64 = /^[A-Za-z0-9+/\s]*={0,2}\s*$/;

const caller = callerOf({ type: 'program', name: 'BullMQ intake' });

/** A job's ID may be used again once the job is removed, so its time is part of its name. */
const nameOf = (job: Job): string => `${job.timestamp}:${job.id}`;

function withFileBytes(file: unknown): unknown {
	if (isRecord(file) && typeof file.data === 'string' && BASE64.test(file.data))
		return { ...file, data: Buffer.from(file.data, 'base64') };
	throw invalidInput(
		'The "data" of a file is not base64 text',
		'Give each file as { "fileName": …, "mimeType": …, "data": base64 }.',
	);
}

function readJob({ name, data }: Job<unknown>): { queue: string; resource: NewResource } {
	if (!isRecord(data) || !('value' in data)) {
		throw invalidInput(
			'The job\'s data has no "value" field',
			'Give it as { "queue": "Invoices", "value": … }.',
		);
	}
	const { queue = name, files, ...fields } = data;
	const resource = { ...fields, files: Array.isArray(files) ? files.map(withFileBytes) : files };
	return { queue: queue as string, resource: resource as NewResource };
}

export async function takeIn(store: Store, job: Job, token?: string): Promise<Created> {
	try {
		const { queue, resource } = readJob(job);
		return await createForJob(store, caller, nameOf(job), queue, resource);
	} catch (error) {
		const final = ['invalidInput', 'limitExceeded'];
		if (error instanceof QueueError && final.includes(error.code))
			throw new UnrecoverableError(error.message);
		if (!isHeldUp(error) && !hasCode(error, 'encryptionKey')) throw error;
		// It is no fault of the job's, so the job keeps its place and its attempts.
		await sleep(PAUSE_MS);
		await job.moveToWait(token);
		throw new WaitingError();
	}
}

/** A completed job is kept for its result. Its value and files are now the resource's. */
async function release(store: Store, job: Job<Record<string, unknown>>): Promise<void> {
	const { value: _value, files: _files, ...rest } = job.data;
	await Promise.all([confirmJob(store, nameOf(job)), job.updateData(rest)]);
}

/** Turns the jobs of the intake queue into resources. */
export class Intake {
	private readonly queue: Queue;
	private readonly worker: Worker;
	private readonly connection: RedisConnection;

	constructor(store: Store) {
		const bull = openBull(store);
		this.connection = bull.connection;
		this.queue = new Queue(INTAKE_QUEUE, { ...bull, skipMetasUpdate: true });
		this.worker = new Worker(INTAKE_QUEUE, (job, token) => takeIn(store, job, token), {
			...bull,
			autorun: false,
			drainDelay: WAIT_S,
			runRetryDelay: 1000,
			lockDuration: STALL_MS,
			stalledInterval: STALL_MS,
			// A second delivery is harmless, so no job fails for the death of a host.
			maxStalledCount: 1000,
			removeOnComplete: { count: 1000 },
		});
		this.worker.on('completed', (job) => void release(store, job).catch(ignore));
		this.queue.on('error', ignore);
		this.worker.on('error', ignore);
	}

	/** Safe to repeat. One job at a time over all hosts, so that resources arrive in their order. */
	async start(): Promise<void> {
		await this.queue.setGlobalConcurrency(1);
		if (!this.worker.isRunning()) this.worker.run().catch(ignore);
	}

	async close(force: boolean): Promise<void> {
		await Promise.all([this.worker.close(force), this.queue.close()]);
	}

	/** Does not wait for Redis. */
	disconnect(): void {
		this.close(true).catch(ignore);
		this.connection.disconnect();
	}
}
