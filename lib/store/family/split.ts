import type { z } from 'zod';
import { invalidInput, limitExceeded, quote } from '../../model/errors';
import { LIMITS } from '../../model/limits';
import type { SplitOutcome, splitSchema } from '../../model/process';
import { queueNameKey } from '../../model/queue';
import type { ResourceRef } from '../../model/resource';
import { reveal, type Caller } from '../core/caller';
import { encodePayload } from '../core/payload';
import { assertWhole } from '../core/included';
import type { QueueDefinition } from '../queues/catalog';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { listOf, type Blob, type CallOptions } from '../redis/transport';
import { HandOff, type HandOffLimits, type HandOffRequest } from '../resources/hand-off';
import { packPrepared, prepareResource, type Items, type Prepared } from '../resources/prepare';
import { readChanged, readResource, readResources } from '../resources/read';
import type { Store } from '../store';

type Splitting = z.output<typeof splitSchema>;
type Ancestor = { id: string; queue: string; reference: string; group?: string };

interface Request extends Caller {
	id?: string;
	parent?: Items;
	repeatKey?: string;
	handOff: HandOffRequest;
	total: number;
	queues: string[];
	next?: { key: string; name: string };
	failFast?: true;
}
const SPLIT = new Script<Request, Partial<Record<'repeated' | 'duplicate' | 'staged', true>>>(
	'family/split',
);
const ANCESTORS = new Script<{ id: string }, Ancestor[]>('family/ancestors', IDEMPOTENT);

const SPLIT_LIMITS: HandOffLimits = {
	count: LIMITS.children,
	bytes: LIMITS.childBytes,
	subject: 'One Split',
	fix: 'Split into parts, and split each part in turn.',
};

/** Its parent waits for a child, so the child must not wait for its parent, or for that one's. */
function assertNotBehind(ancestors: Ancestor[], child: Prepared, queueId: string): void {
	for (const { id, queue, group, reference } of ancestors) {
		if (queue !== queueId) continue;
		const inGroup = group !== undefined && group === child.extra?.group;
		if (!inGroup && !(child.ifExists === 'replace' && child.reference === reference)) continue;
		const what = inGroup ? 'group' : 'reference';
		throw invalidInput(
			`The child has the queue and the ${what} of ${id}, so each would wait for the other for ever`,
			`Give the children another ${what}, or put them in another queue.`,
		);
	}
}

async function readAncestors(store: Store, { id, queue }: ResourceRef): Promise<Ancestor[]> {
	const ancestors = listOf(
		(await store.callQueue(ANCESTORS, queue, { id }, { weight: 20 })).result,
	);
	if (ancestors.length <= LIMITS.splitDepth) return ancestors;
	throw limitExceeded(
		`Resource ${id} is a child of children ${LIMITS.splitDepth} levels deep, and cannot be split again`,
		'Check that the workflow does not split its own children without end.',
	);
}

async function nameQueues(store: Store, { children }: Splitting): Promise<string[]> {
	const names = new Set<string>();
	for (const { queue } of children) {
		if (names.add((await store.catalog.resolve(queue)).name).size <= LIMITS.childQueues) continue;
		throw limitExceeded(
			`One Split puts its children in at most ${LIMITS.childQueues} queues`,
			SPLIT_LIMITS.fix,
		);
	}
	return [...names];
}

/** The follow-up will have the parent's value, and can no longer be refused by then. */
async function checkNext(
	store: Store,
	next: string,
	readValue: () => Promise<string>,
): Promise<Request['next']> {
	const { name, checkValue } = await store.catalog.resolveForValues(next);
	if (checkValue) await checkValue.one(await readValue());
	return { key: queueNameKey(name), name };
}

/** With no `ref`, `options.parent` says what parent to make. */
export function splitResource(
	store: Store,
	caller: Caller,
	ref: ResourceRef | null,
	options: Splitting,
): Promise<SplitOutcome> {
	const { children, next, failFast, scope, repeatKey, waitMs, signal } = options;
	if (!ref === !options.parent) {
		throw invalidInput(
			ref ? 'Split was given both a resource and a new parent' : 'Split has no parent',
			`Give it a resource, or null and a ${quote('parent')} to make.`,
		);
	}
	const { queue: queueName, ...newParent } = options.parent ?? { queue: ref!.queue };
	const handOff = new HandOff(store, caller, children, scope, SPLIT_LIMITS);

	const prepare = async (queue: QueueDefinition): Promise<{ body: Request } & CallOptions> => {
		const made = ref ? undefined : prepareResource(newParent, caller, queue);
		if (made) await (await store.catalog.resolveForValues(queueName)).checkValue?.one(made.value);
		if (made && repeatKey) made.repeatField = queue.id;
		const readValue = async (): Promise<string> =>
			made?.value ??
			encodePayload(assertWhole((await readResource(store, ref!, true)).resource).value, 'value');
		const ancestors = ref
			? await readAncestors(store, ref)
			: [{ id: 'its parent', queue: queue.id, reference: made!.reference ?? '' }];
		const known = {
			queues: await nameQueues(store, options),
			next: next ? await checkNext(store, next, readValue) : undefined,
			total: children.reduce((sum, { resources }) => sum + resources.length, 0),
		};
		const blobs: Blob[] = [];
		const { request, weight } = await handOff.pack(blobs, (child, queueId) =>
			assertNotBehind(ancestors, child, queueId),
		);
		const body = {
			...caller,
			...known,
			id: ref?.id,
			parent: made && packPrepared([made], blobs),
			repeatKey,
			handOff: request,
			failFast: failFast || undefined,
		};
		const adds = !ref ? 'work' : request.staged || known.total === 0 ? undefined : 'handOff';
		return { body, blobs, weight: 10 + weight, patient: ref !== null, adds };
	};

	const send = async (isKept: boolean): Promise<SplitOutcome> => {
		const lock = ref ? { id: ref.id, waitMs, signal: isKept ? undefined : signal } : undefined;
		try {
			const reply = await store.callQueue(SPLIT, queueName, prepare, { lock, patient: !!ref });
			let parent = await readChanged(store, reply);
			if (reply.result.staged) {
				await handOff.unpacked();
				[parent = parent] = await readResources(store, queueName, [parent.resource.id], true);
			}
			const { repeated = false, duplicate = false } = reply.result;
			return { resource: reveal(caller, parent), repeated, duplicate };
		} finally {
			await handOff.discard().catch(() => undefined);
		}
	};
	return ref
		? store.deliveries.deliver({ runId: caller.run!, resourceId: ref.id }, send)
		: send(false);
}
