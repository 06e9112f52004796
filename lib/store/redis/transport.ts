import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, QueueError } from '../../model/errors';
import type { Keys } from '../core/keys';
import { newerFormat, unfinishedRestore } from '../core/refusals';
import type { Connection } from './connection';
import { ScriptRunner } from './script-runner';
import { IDEMPOTENT, Script } from './scripts';

export type Blob = string | Buffer;

export interface CallOptions {
	/** Values, results and files. The request names them by position, from 1. */
	blobs?: Blob[];
	/** About how many resources it touches. Bounds what is merged into one script run. */
	weight?: number;
	/** Wait for as long as Redis is away. */
	patient?: boolean;
	/** Send at once, unmerged. */
	alone?: boolean;
}

/** A script's "no", with the facts that the message needs. */
export interface RefusalFacts {
	code: string;
	[fact: string]: unknown;
}

export interface Reply<Result> {
	result: Result;
	refusal?: RefusalFacts;
	/** The IDs of the resources in the reply, and in step with them what is stored. */
	ids?: string[];
	records: Array<string | null>;
	values: Array<string | null>;
	results: Array<string | null>;
	/** Redis's clock. */
	now: number;
	/** Expired leases were given this much longer, because Redis may just have come back. */
	graceMs: number;
}

interface Call {
	request: string;
	blobs: Blob[];
	resolve: (reply: Reply<never>) => void;
	reject: (error: unknown) => void;
}

interface Batch {
	script: Script;
	patient: boolean;
	calls: Call[];
	weight: number;
}

type Strings = Array<string | null>;
type Answer = [body: string, records?: Strings, values?: Strings, results?: Strings];
type Envelope =
	| [state: 'ok', now: number, ...Answer[]]
	| [state: 'due', queueIds: string[]]
	| [state: 'frozen', until: string]
	| [state: 'older']
	| [state: 'newer', format: number];

/** What a script can ask to have done before it runs. */
export interface Chores {
	migrate(patient: boolean): Promise<void>;
	/** Gives the grace that expired leases got. */
	processDue(queueIds: string[], patient: boolean): Promise<number>;
}

const DROP_RECEIPTS = new Script<{ receipts: string[] }>('redis/drop-receipts', IDEMPOTENT);
const FROZEN_RETRY_MS = 200;
export const MAX_WEIGHT = 500;
export const BYTES_PER_WEIGHT = 8192;

/** Carries requests to the Lua scripts. The other end is core/modules/dispatch.lua. */
export class Transport {
	private readonly id = randomBytes(9).toString('base64url');
	private readonly gathering = new Map<Script, Batch>();
	private readonly freeSlots: number[] = [];
	private readonly runner = new ScriptRunner();
	private slotCount = 0;
	private sequence = 0;

	constructor(
		private readonly connection: Connection,
		private readonly keys: Keys,
		private readonly chores: Chores,
	) {}

	/** Calls to one script that are made in the same tick travel together. */
	call<Request, Result>(
		script: Script<Request, Result>,
		request: NoInfer<Request>,
		options: CallOptions = {},
	): Promise<Reply<Result>> {
		const { blobs = [], patient = false, alone = false } = options;
		let weight = options.weight ?? 1;
		for (const blob of blobs) weight += blob.length / BYTES_PER_WEIGHT;

		return new Promise((resolve, reject) => {
			const call = { request: JSON.stringify(request), blobs, resolve, reject };
			if (alone) return void this.dispatch({ script, patient, calls: [call], weight });

			const open = this.gathering.get(script);
			if (open?.patient === patient && open.weight + weight <= MAX_WEIGHT) {
				open.calls.push(call);
				open.weight += weight;
				return;
			}
			const batch = { script, patient, calls: [call], weight };
			this.gathering.set(script, batch);
			process.nextTick(() => {
				if (this.gathering.get(script) === batch) this.gathering.delete(script);
				void this.dispatch(batch);
			});
		});
	}

	/** Receipts would expire by themselves; this only frees them sooner. */
	async dropReceipts(receipts: string[]): Promise<void> {
		await this.call(DROP_RECEIPTS, { receipts }, { alone: true });
	}

	async close(): Promise<void> {
		if (this.slotCount === 0 || this.connection.redis.status !== 'ready') return;
		const own = Array.from({ length: this.slotCount }, (_, slot) => `${this.id}:${slot}`);
		await this.connection.unlessAway(this.dropReceipts(own)).catch(() => undefined);
	}

	private async dispatch(batch: Batch): Promise<void> {
		const slot = batch.script.options.idempotent
			? undefined
			: (this.freeSlots.pop() ?? this.slotCount++);
		try {
			await this.send(batch, slot === undefined ? '' : `${this.id}:${slot}`);
		} catch (error) {
			const told = hasCode(error, 'redisError') ? locate(error as QueueError, batch.script) : error;
			for (const call of batch.calls) call.reject(told);
		}
		if (slot !== undefined) this.freeSlots.push(slot);
	}

	private async send({ script, calls, patient }: Batch, receipt: string): Promise<void> {
		// Each request goes with the number of its blobs.
		const requests = `[${calls.map((call) => `${call.request},${call.blobs.length}`).join()}]`;
		const args: Blob[] = [this.keys.catalog, receipt, String(++this.sequence), '', requests];
		for (const call of calls) for (const blob of call.blobs) args.push(blob);

		let graceMs = 0;
		const envelope = await this.connection.send(
			(redis) => this.runner.run(redis, script, args) as Promise<Envelope>,
			{ patient, bytes: sizeOf(args) },
			(answer) => {
				if (answer[0] === 'ok') return true;
				if (answer[0] === 'newer') throw newerFormat(answer[1]);
				if (answer[0] === 'older') return this.chores.migrate(patient);
				if (answer[0] === 'due') {
					args[3] = 'processed';
					return this.chores.processDue(answer[1], patient).then((given) => (graceMs = given));
				}
				if (answer[1] === 'restore' && !patient) throw unfinishedRestore();
				// A backup renews its freeze only while it makes progress, so this wait ends.
				return sleep(FROZEN_RETRY_MS);
			},
		);
		const [, now, ...answers] = envelope as Extract<Envelope, { 0: 'ok' }>;
		answers.forEach(([body, records = [], values = [], results = []], index) => {
			const { result, refusal, ids } = JSON.parse(body) as Reply<never>;
			calls[index].resolve({ result, refusal, ids, records, values, results, now, graceMs });
		});
	}
}

const locate = ({ code, problem, fix }: QueueError, script: Script): QueueError =>
	new QueueError(code, script.code.locate(problem), fix);

export function sizeOf(words: Array<Blob | number>): number {
	return words.reduce<number>((sum, word) => sum + (typeof word === 'number' ? 0 : word.length), 0);
}

/** Lua writes an empty list as `{}`. */
export function listOf<Item>(fromLua: Item[] | undefined): Item[] {
	return Array.isArray(fromLua) ? fromLua : [];
}
