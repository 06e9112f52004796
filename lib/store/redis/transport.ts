import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Keys } from '../core/keys';
import type { Codec } from '../core/payload';
import { newerFormat, unfinishedRestore } from '../core/refusals';
import type { Addition, Admission } from './admission';
import type { Connection } from './connection';
import { explainRedisError } from './errors';
import type { RedisConnection } from './options';
import { ScriptRunner } from './script-runner';
import { IDEMPOTENT, Script } from './scripts';
import { readProcessId } from './server';

export type Blob = string | Buffer;

export interface CallOptions {
	/** Values, results and files. The request names them by position, from 1. */
	blobs?: Blob[];
	/** The blobs come from storage, and are not to be encrypted again. */
	asStored?: boolean;
	/** For steps that must all be under the same keys, though this host may get new ones meanwhile. */
	codec?: Codec;
	/** About how many resources it touches. Bounds what is merged into one script run. */
	weight?: number;
	/** Wait for as long as Redis is away. */
	patient?: boolean;
	/** Send at once, unmerged. */
	alone?: boolean;
	/** Redis must have room for it, and may refuse it. */
	adds?: Addition;
}

/** A script's "no", with the facts that the message needs. */
export interface RefusalFacts {
	code: string;
	[fact: string]: unknown;
}

/** Why this host cannot use the namespace; see encryption/modules/key.lua. */
export type KeyLack = 'missing' | 'wrong' | 'previousMissing' | 'stillChanging';

export interface Reply<Result> {
	result: Result;
	refusal?: RefusalFacts;
	/** The IDs of the resources in the reply, and in step with them what is stored. */
	ids?: string[];
	/** Their queue is. */
	reusable?: true;
	records: Array<string | null>;
	values: Array<string | null>;
	results: Array<string | null>;
	codec: Codec;
	lacksKey?: KeyLack;
	/** Redis's clock. */
	now: number;
	/** Expired leases were given this much longer, because Redis may just have come back. */
	graceMs: number;
}

interface Call {
	request: string;
	blobs: Blob[];
	weight: number;
	resolve: (reply: Reply<never>) => void;
	reject: (error: unknown) => void;
	/** Encrypts and sends it anew. Not for what was prepared under the earlier key. */
	again?: () => Promise<Reply<never>>;
}

interface Batch {
	script: Script;
	/** What its calls were encrypted with. */
	codec: Codec;
	patient: boolean;
	adds: Addition | undefined;
	calls: Call[];
}

type Strings = Array<string | null>;
type Answer = [body: string, records?: Strings, values?: Strings, results?: Strings];
type Envelope =
	| [
			state: 'ok',
			now: number,
			copies: '' | 'waiting' | 'new',
			key: '' | 'rewriting' | KeyLack,
			...Answer[],
	  ]
	| [state: 'due', queueIds: string[]]
	| [state: 'frozen', until: string]
	| [state: 'older']
	| [state: 'newer', format: number];

/** What a script can ask to have done before or after it runs. */
export interface Chores {
	migrate(patient: boolean): Promise<void>;
	/** Gives the grace that expired leases got. */
	processDue(queueIds: string[], patient: boolean): Promise<number>;
	/** Makes the copies that failed queues are owed. `areNew` if this call gave rise to some. */
	copyFailed(areNew: boolean): Promise<void> | undefined;
	/** What is stored has yet to be rewritten under this host's key. */
	rewrite(): void;
	/** This host's keys are not the namespace's. Gives the right ones, if it can get them. */
	findKeys(): Promise<Codec | undefined>;
}

const EXPIRE = new Script<{ names: string[]; inMs: number }>('redis/expire', IDEMPOTENT);
const FROZEN_RETRY_MS = 200;
export const MAX_WEIGHT = 500;
export const BYTES_PER_WEIGHT = 8192;
/** About what a resource takes in Redis beside its value. */
const MEMORY_PER_WEIGHT = 500;

/** Carries requests to the Lua scripts. The other end is core/modules/dispatch.lua. */
export class Transport {
	private readonly id = randomBytes(9).toString('base64url');
	private readonly gathering = new Map<Script, Batch>();
	private readonly freeSlots: number[] = [];
	private readonly runner = new ScriptRunner();
	private slotCount = 0;
	private sequence = 0;
	/** As of the latest reply. */
	lacksKey: KeyLack | undefined;

	constructor(
		private readonly connection: Connection,
		private readonly keys: Keys,
		private readonly admission: Admission,
		public codec: Codec,
		private readonly chores: Chores,
	) {}

	/** Calls to one script that are made in the same tick travel together, and keep their order. */
	call<Request, Result>(
		given: Script<Request, Result>,
		request: NoInfer<Request>,
		options: CallOptions = {},
	): Promise<Reply<Result>> {
		const { codec = this.codec } = options;
		const { blobs: plain = [], asStored, patient = false, alone = false, adds } = options;
		const blobs = asStored || !codec.keyId ? plain : plain.map((blob) => codec.encrypt(blob));
		const script = adds ? given.refusedWhenFull : given;
		let weight = options.weight ?? 1;
		for (const blob of blobs) weight += blob.length / BYTES_PER_WEIGHT;

		return new Promise((resolve, reject) => {
			const call = {
				request: wellFormed(codec.stringify(request)),
				blobs,
				weight,
				resolve,
				reject,
				again:
					asStored || options.codec
						? undefined
						: () => this.call(given, request, options) as Promise<Reply<never>>,
			};
			if (alone) return void this.dispatch({ script, codec, patient, adds, calls: [call] });

			const open = this.gathering.get(script);
			if (open?.patient === patient && open.adds === adds && open.codec === codec)
				return void open.calls.push(call);
			const batch = { script, codec, patient, adds, calls: [call] };
			this.gathering.set(script, batch);
			process.nextTick(() => {
				if (this.gathering.get(script) === batch) this.gathering.delete(script);
				void this.dispatch(batch);
			});
		});
	}

	/** Frees keys that would expire by themselves, only later. The names are without the prefix. */
	async expire(names: string[], inMs = 0): Promise<void> {
		await this.call(EXPIRE, { names, inMs }, { weight: names.length });
	}

	async close(): Promise<void> {
		if (this.slotCount === 0 || this.connection.redis.status !== 'ready') return;
		const own = Array.from({ length: this.slotCount }, (_, slot) => `receipt:${this.id}:${slot}`);
		await this.connection.unlessAway(this.expire(own)).catch(() => undefined);
	}

	private async dispatch(batch: Batch): Promise<void> {
		const slot = batch.script.options.idempotent
			? undefined
			: (this.freeSlots.pop() ?? this.slotCount++);
		const receipt = slot === undefined ? '' : `${this.id}:${slot}`;
		let answered = 0;
		try {
			while (answered < batch.calls.length)
				answered += await this.send({ ...batch, calls: pageOf(batch.calls, answered) }, receipt);
		} catch (error) {
			for (const call of batch.calls.slice(answered)) call.reject(error);
		}
		if (slot !== undefined) this.freeSlots.push(slot);
	}

	/** Returns how many of the calls were answered. A script stops when it has run for long. */
	private async send(batch: Batch, receipt: string): Promise<number> {
		const { script, codec, calls, patient } = batch;
		// Each request goes with the number of its blobs.
		const requests = `[${calls.map((call) => `${call.request},${call.blobs.length}`).join()}]`;
		const args: Blob[] = [
			this.keys.catalog,
			receipt,
			String(++this.sequence),
			'',
			requests,
			codec.keyIds,
		];
		for (const call of calls) for (const blob of call.blobs) args.push(blob);

		let graceMs = 0;
		const bytes = sizeOf(args);
		const envelope = await this.connection.send(
			(redis) => this.run(redis, batch, args, bytes),
			{ patient, bytes, urgent: script.options.urgent },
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
		const [, now, copies, key, ...answers] = envelope as Extract<Envelope, { 0: 'ok' }>;
		if (copies) await this.chores.copyFailed(copies === 'new');
		if (key === 'rewriting') this.chores.rewrite();
		const lacked = key === '' || key === 'rewriting' ? undefined : key;
		if (lacked && codec === this.codec && !script.options.urgent)
			this.codec = (await this.chores.findKeys()) ?? this.codec;
		const hasNewKeys = codec !== this.codec;
		const lacksKey = (this.lacksKey = hasNewKeys ? undefined : lacked);
		answers.forEach(([body, records = [], values = [], results = []], index) => {
			const { result, refusal, ids, reusable, error } = JSON.parse(body) as Reply<never> & {
				error?: string;
			};
			const { again, resolve, reject } = calls[index];
			if (hasNewKeys && again && refusal?.code === 'lacksKey')
				return void again().then(resolve, reject);
			if (error === undefined)
				return resolve({
					result,
					refusal,
					ids,
					reusable,
					records,
					values,
					results,
					codec: this.codec,
					lacksKey,
					now,
					graceMs,
				});
			const failure = { name: 'ReplyError', message: script.code.locate(error) };
			reject(explainRedisError(failure, this.connection.where));
		});
		return answers.length;
	}

	/** One try, on one server: what is known of it may not hold for the next. */
	private async run(
		redis: RedisConnection,
		{ script, adds, calls }: Batch,
		args: Blob[],
		bytes: number,
	): Promise<Envelope> {
		const weight = calls.reduce((sum, call) => sum + call.weight, 0);
		const needsReplica =
			adds && (await this.admission.admit(redis, adds, bytes + weight * MEMORY_PER_WEIGHT));
		const all = script.options.scans
			? [...args, await readProcessId(redis, this.keys.replicated)]
			: args;
		const envelope = (await this.runner.run(redis, script, all)) as Envelope;
		if (needsReplica && envelope[0] === 'ok') await this.admission.awaitReplica(redis);
		return envelope;
	}
}

/** As many calls from `start` on as one script run may be given. */
function pageOf(calls: Call[], start: number): Call[] {
	let [end, weight] = [start + 1, calls[start].weight];
	while (end < calls.length && (weight += calls[end].weight) <= MAX_WEIGHT) end++;
	return calls.slice(start, end);
}

/** JSON escapes half of a surrogate pair, and Lua would refuse the whole call for it. */
function wellFormed(json: string): string {
	if (!json.includes('\\ud')) return json;
	return json.replace(/\\\\|\\ud[89a-f]../g, (escape) => (escape === '\\\\' ? escape : '\ufffd'));
}

export function sizeOf(words: Array<Blob | number>): number {
	return words.reduce<number>((sum, word) => sum + (typeof word === 'number' ? 0 : word.length), 0);
}

/** Lua writes an empty list as `{}`. */
export function listOf<Item>(fromLua: Item[] | undefined): Item[] {
	return Array.isArray(fromLua) ? fromLua : [];
}
