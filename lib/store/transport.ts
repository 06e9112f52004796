import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { QueueError } from '../model/errors';
import type { Keys } from './keys';
import type { Link } from './link';
import { sizeOf, unfinishedRestore } from './maintenance/hold';
import { ScriptRunner } from './script-runner';
import { loadScript, type Script } from './scripts';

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
	/** The IDs of the resources that the script showed, and in step with them what is stored. */
	shown?: string[];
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
	script: string;
	patient: boolean;
	calls: Call[];
	weight: number;
}

type Strings = Array<string | null>;
type Answer = [body: string, records?: Strings, values?: Strings, results?: Strings];
type Envelope =
	| [state: 'ok', now: number, ...Answer[]]
	| [state: 'tidy', queueIds: string[]]
	| [state: 'held', until: string]
	| [state: 'format', found: string];

const HELD_RETRY_MS = 200;
export const MAX_WEIGHT = 500;
export const BYTES_PER_WEIGHT = 8192;

/** Carries requests to the Lua scripts. The other end is lua/includes/serve.lua. */
export class Transport {
	private readonly id = randomBytes(9).toString('base64url');
	private readonly gathering = new Map<string, Batch>();
	private readonly freeSlots: number[] = [];
	private readonly runner = new ScriptRunner();
	private slotCount = 0;
	private sequence = 0;

	constructor(
		private readonly link: Link,
		private readonly keys: Keys,
	) {}

	/** Calls to one script that are made in the same tick travel together. */
	call<Result>(script: string, request: object, options: CallOptions = {}): Promise<Reply<Result>> {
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

	/** Does what has come due: ended leases, delays, dated locks and expiry. Returns any grace given. */
	async tidy(
		queueIds: string[],
		options: { patient?: boolean; chores?: boolean } = {},
	): Promise<number> {
		let graceMs = 0;
		for (;;) {
			const { result } = await this.call<{ urgent: boolean; chores: boolean; graceMs: number }>(
				'tidy',
				{ queueIds },
				{ patient: options.patient, alone: true },
			);
			graceMs = Math.max(graceMs, result.graceMs);
			if (!result.urgent && !(options.chores && result.chores)) return graceMs;
		}
	}

	/** Receipts would expire by themselves; this only frees them sooner. */
	async dropReceipts(): Promise<void> {
		if (this.slotCount === 0 || this.link.redis.status !== 'ready') return;
		const receipts = Array.from({ length: this.slotCount }, (_, slot) => `${this.id}:${slot}`);
		const dropping = this.call('drop-receipts', { receipts }, { alone: true });
		await this.link.unlessAway(dropping).catch(() => undefined);
	}

	private async dispatch(batch: Batch): Promise<void> {
		let slot: number | undefined;
		try {
			const script = loadScript(batch.script);
			if (script.writes) slot = this.freeSlots.pop() ?? this.slotCount++;
			await this.exchange(script, batch, slot === undefined ? '' : `${this.id}:${slot}`);
		} catch (error) {
			for (const call of batch.calls) call.reject(error);
		} finally {
			if (slot !== undefined) this.freeSlots.push(slot);
		}
	}

	private async exchange(
		script: Script,
		{ calls, patient }: Batch,
		receipt: string,
	): Promise<void> {
		// Each request goes with the number of its blobs.
		const requests = `[${calls.map((call) => `${call.request},${call.blobs.length}`).join()}]`;
		const args: Blob[] = [this.keys.catalog, receipt, String(++this.sequence), '', requests];
		for (const call of calls) for (const blob of call.blobs) args.push(blob);

		let graceMs = 0;
		let envelope = await this.evaluate(script, args, patient);
		if (envelope[0] === 'tidy') {
			graceMs = await this.tidy(envelope[1], { patient });
			args[3] = 'tidied';
			envelope = await this.evaluate(script, args, patient);
		}
		if (envelope[0] !== 'ok') {
			throw new QueueError(
				'newerFormat',
				`The queues in this Redis are stored in format ${String(envelope[1])}, by a newer version of this package`,
				'Update n8n-nodes-resource-queue on this host.',
			);
		}
		const [, now, ...answers] = envelope;
		answers.forEach(([body, records = [], values = [], results = []], index) => {
			const { result, refusal, shown } = JSON.parse(body) as Reply<never>;
			calls[index].resolve({ result, refusal, shown, records, values, results, now, graceMs });
		});
	}

	/** Every call waits out a backup, which renews its hold only while it gets on. */
	private async evaluate(script: Script, args: Blob[], patient: boolean): Promise<Envelope> {
		for (;;) {
			const envelope = (await this.link.send(
				(redis) => this.runner.run(redis, script, args),
				patient,
				sizeOf(args),
			)) as Envelope;
			if (envelope[0] !== 'held') return envelope;
			if (envelope[1] === 'restore' && !patient) throw unfinishedRestore();
			await sleep(HELD_RETRY_MS);
		}
	}
}

/** Lua writes an empty list as `{}`. */
export function listOf<Item>(fromLua: Item[] | undefined): Item[] {
	return Array.isArray(fromLua) ? fromLua : [];
}
