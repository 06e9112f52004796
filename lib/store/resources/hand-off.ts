import { createHash, randomUUID } from 'node:crypto';
import { limitExceeded, QueueError } from '../../model/errors';
import { formatCount, formatMiB, LIMITS } from '../../model/limits';
import { queueNameKey } from '../../model/queue';
import type { Created, NewResource } from '../../model/resource';
import type { Caller } from '../core/caller';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { BYTES_PER_WEIGHT, listOf, type Blob } from '../redis/transport';
import type { Store } from '../store';
import { readAdded, type Added } from './create';
import { bytesOf, PAGE_WEIGHT, paginate } from './pages';
import { packPrepared, prepareResource, type Items, type Prepared } from './prepare';

const STAGE = new Script<{
	run?: string;
	id: string;
	page: number;
	next?: number;
	items: string;
	blobs: number;
}>('resources/stage', IDEMPOTENT);
const UNPACKED = new Script<{ id: string; pages: number; queues: string[] }, Added[]>(
	'resources/unpacked',
);

/** What a page costs beside its resources: its queue is read and written. */
const QUEUE_WEIGHT = 4;

export type HandOffInput = Array<{ queue: string; resources: NewResource[] }>;

/** As close.lua reads it: a page with its `items`, or all that is staged for a queue, from its first `page`. */
type Target = { queue: string; revision: string; count: number; items?: Items; page?: number };

export interface HandOffRequest {
	targets: Target[];
	/** Digests of the content and of the scope, which tell a repeat from a second hand-off. */
	key: string[];
	staged?: string;
	pages: number;
}

type Check = (item: Prepared, queueId: string) => void;
type Page = Omit<Target, 'items' | 'page'> & { prepared: Prepared[]; weight: number };

/** How much it may hold, and what the error says when it is more. */
export interface HandOffLimits {
	count: number;
	bytes: number;
	subject: string;
	fix: string;
}

const CLOSE_LIMITS: HandOffLimits = {
	count: LIMITS.handOffResources,
	bytes: LIMITS.handOffBytes,
	subject: 'One hand-off',
	fix: 'Create the rest with Create before closing.',
};

function digestOf(parts: Blob[]): string {
	const hash = createHash('sha256');
	for (const part of parts) hash.update(part).update('\0');
	return hash.digest('base64url').slice(0, 10);
}

/**
 * The resources that a close creates. A page's worth travels with the close. More would keep Redis
 * busy for too long, so it is sent ahead in pages, and the close only commits them; see inbox.lua.
 */
export class HandOff {
	private readonly id = randomUUID();
	private hasStaged = false;
	private targets: Target[] = [];
	private pageCount = 0;

	constructor(
		private readonly store: Store,
		private readonly caller: Caller,
		private readonly input: HandOffInput,
		private readonly scope: string | undefined,
		private readonly limits = CLOSE_LIMITS,
	) {}

	/** Adds what travels with the close to `blobs`. `check` sees each resource before any is sent. */
	async pack(blobs: Blob[], check?: Check): Promise<{ request: HandOffRequest; weight: number }> {
		const pages = await this.checkedPages(check);
		const all = pages.flatMap(({ prepared }) => prepared);
		// Times are left out, since a caller that repeats itself may work them out anew.
		const names = this.input.map(({ queue, resources }) => [
			queueNameKey(queue),
			resources.map(({ reference }) => reference),
		]);
		const content = all.flatMap(({ value, files }) => (files ? [value, files] : value));
		const digest = digestOf([JSON.stringify(names) as Blob].concat(content));
		const key = [this.store.codec.disguise(digest).slice(0, digest.length)];
		if (this.scope) key.push(digestOf([this.scope]));

		const weight = pages.reduce((sum, page) => sum + page.weight + QUEUE_WEIGHT, 0);
		const bytes = all.reduce((sum, item) => sum + bytesOf(item), 0);
		const isStaged = pages.length > 1 && weight + bytes / BYTES_PER_WEIGHT > PAGE_WEIGHT;
		const targets = isStaged
			? await this.stageAll(pages)
			: pages.map(({ queue, revision, count, prepared }) => ({
					queue,
					revision,
					count,
					items: packPrepared(prepared, blobs),
				}));
		[this.targets, this.pageCount] = [targets, pages.length];
		const request = { targets, key, staged: isStaged ? this.id : undefined, pages: pages.length };
		return { request, weight: isStaged ? targets.length * QUEUE_WEIGHT : weight };
	}

	/** What became of each resource. `added` is the close's answer, which is true for staged pages. */
	async outcomes(added: Added[] | true | undefined): Promise<Created[]> {
		if (added !== true) return listOf(added).flatMap(readAdded);
		return (await this.unpacked(this.pageCount)).flatMap(readAdded);
	}

	/** Resolves once the staged pages are in their queues, to what the first `pages` have added. */
	async unpacked(pages = 0): Promise<Added[]> {
		const queues = [...new Set(this.targets.map(({ queue }) => queue))];
		const body = { id: this.id, pages, queues };
		const { result } = await this.store.call(UNPACKED, body, { patient: true, alone: true });
		this.hasStaged = false;
		return listOf(result);
	}

	/** Frees the pages of a hand-off that was refused or not needed. They would also expire. */
	async discard(): Promise<void> {
		if (this.hasStaged) await this.store.transport.expire([`staged:${this.id}`]);
	}

	/** From the last to the first, so that each page can name the next one of its queue. */
	private async stageAll(pages: Page[]): Promise<Target[]> {
		const targets = new Map<string, Target>();
		for (let page = pages.length; page > 0; page--) {
			const { queue, revision, count } = pages[page - 1];
			const later = targets.get(queue);
			await this.stage(pages[page - 1], page, later?.page);
			targets.set(queue, { queue, revision, count: count + (later?.count ?? 0), page });
		}
		return [...targets.values()].reverse();
	}

	private async stage({ prepared, weight }: Page, page: number, next?: number): Promise<void> {
		const blobs: Blob[] = [];
		const { codec } = this.store;
		const [items, keyId] = [codec.stringify(packPrepared(prepared, blobs)), codec.keyId ?? ''];
		const { run } = this.caller;
		const body = { run, id: this.id, page, next, items, keyId, blobs: blobs.length };
		const options = { blobs, weight, patient: true, alone: true, adds: 'handOff' } as const;
		this.hasStaged = true;
		await this.store.call(STAGE, body, options);
	}

	private async checkedPages(check?: Check): Promise<Page[]> {
		const { limits } = this;
		const tooLarge = (): QueueError =>
			limitExceeded(
				`${limits.subject} holds at most ${formatCount(limits.count)} resources and ${formatMiB(limits.bytes)}`,
				limits.fix,
			);
		const count = this.input.reduce((sum, { resources }) => sum + resources.length, 0);
		if (count > limits.count) throw tooLarge();

		let bytes = 0;
		const pages: Page[] = [];
		for (const { queue: name, resources } of this.input) {
			const queue = await this.store.catalog.resolveForValues(name);
			const { id, revision, checkValue } = queue;
			const all = resources.map((resource, index) => {
				try {
					const item = prepareResource(resource, this.caller, queue);
					bytes += item.value.length + (item.files?.length ?? 0);
					if (bytes > limits.bytes) throw tooLarge();
					check?.(item, id);
					return item;
				} catch (error) {
					throw error instanceof QueueError ? error.at(index) : error;
				}
			});
			await checkValue?.all(all.map(({ value }) => value));
			for (const { start, end, weight } of paginate(all))
				pages.push({
					queue: id,
					revision,
					count: end - start,
					prepared: all.slice(start, end),
					weight,
				});
		}
		return pages;
	}
}
