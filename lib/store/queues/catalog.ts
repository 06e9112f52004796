import { closest } from 'fastest-levenshtein';
import { invalidInput, QueueError, quote } from '../../model/errors';
import { isEventQueue } from '../../model/events';
import { normalizeText } from '../../model/text';
import { queueNameKey } from '../../model/queue';
import { ValueCheck } from '../../model/value-schema';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { listOf, type Reply, type Transport } from '../redis/transport';

const FIND_QUEUE = new Script<{ key?: string }, Found>('queues/find-queue', IDEMPOTENT);

/** What a client must know of a queue before it can send a request. */
export interface QueueDefinition {
	id: string;
	createdAt: number;
	/** Changes with the settings. A script refuses a request that was made for an older one. */
	revision: string;
	name: string;
	reusable?: true;
	checkValue?: ValueCheck;
}

interface Found {
	queue?: { id: string; createdAt: number; revision: string; reusable?: true; about: string };
	/** Of all queues, when the name is unknown. */
	names?: string[];
}

export interface About {
	name: string;
	description: string;
	schema: Record<string, unknown> | null;
	failedQueue: string | null;
}

const MAX_CACHED = 1000;

/** Remembers which queue each name stands for. */
export class Catalog {
	private readonly definitions = new Map<string, Promise<QueueDefinition>>();

	constructor(private readonly transport: Transport) {}

	resolve(name: string): Promise<QueueDefinition> {
		let definition = this.definitions.get(name);
		if (!definition) {
			if (this.definitions.size >= MAX_CACHED) this.forget();
			definition = this.load(name);
			definition.catch(() => this.definitions.delete(name));
			this.definitions.set(name, definition);
		}
		return definition;
	}

	/** A remembered schema or setting may have been loosened since, and must not refuse what is now allowed. */
	async resolveForValues(name: string): Promise<QueueDefinition> {
		const known = await this.resolve(name);
		if (!known.checkValue && !known.reusable) return known;
		const { result } = await this.find(name);
		if (result.queue?.revision === known.revision) return known;
		this.forget();
		return this.resolve(name);
	}

	/** As it is now. False for a queue that does not exist. */
	async isReusable(name: string): Promise<boolean> {
		return (await this.find(name)).result.queue?.reusable ?? false;
	}

	async names(): Promise<string[]> {
		const { result } = await this.transport.call(FIND_QUEUE, {});
		return listOf(result.names).sort(new Intl.Collator('en', { numeric: true }).compare);
	}

	forget(): void {
		this.definitions.clear();
	}

	private find(name: string): Promise<Reply<Found>> {
		return this.transport.call(FIND_QUEUE, { key: queueNameKey(name.slice(0, 1024)) });
	}

	private async load(name: string): Promise<QueueDefinition> {
		if (typeof name !== 'string' || name.trim() === '') {
			throw invalidInput('No queue is named', 'Choose a queue.');
		}
		const { result } = await this.find(name);
		if (!result.queue) throw missingQueue(name, listOf(result.names));
		const { id, createdAt, revision, reusable } = result.queue;
		const about = JSON.parse(result.queue.about) as About;
		const checkValue = about.schema ? new ValueCheck(about.schema, about.name) : undefined;
		return { id, createdAt, revision, name: about.name, reusable, checkValue };
	}
}

function missingQueue(name: string, all: string[]): QueueError {
	const existing = all.filter((each) => !isEventQueue(each));
	const wanted = queueNameKey(name.slice(0, 256));
	const keys = existing.map(queueNameKey);
	const nearest = existing.length > 0 ? existing[keys.indexOf(closest(wanted, keys))] : undefined;
	return new QueueError(
		'queueNotFound',
		`The queue ${quote(normalizeText(name.slice(0, 256)))} does not exist`,
		nearest === undefined
			? 'Create it first.'
			: `Did you mean ${quote(nearest)}? If not, create the queue first.`,
	);
}
