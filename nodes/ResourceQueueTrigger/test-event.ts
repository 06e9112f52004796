// What an editor test of On Event gives. It only reads, and leaves the real events to the published workflow.
import type { IExecuteFunctions } from 'n8n-workflow';
import type { Client, ConditionInput, EventType, Queue, Resource } from '../../lib';
import { isOfArchive } from '../../lib/model/errors';
import { linkTo } from '../../lib/model/events';
import type { LaunchSettings } from '../../lib/model/launch';
import type { ShownEvent } from './event-item';

type Told = Omit<ShownEvent, 'id' | 'link'>;

interface Search {
	conditions: ConditionInput[];
	/** The field that says when it happened. */
	sortBy: 'finishedAt' | 'dueBy' | 'updatedAt';
}

function searchFor(type: EventType): Search | undefined {
	if (type === 'completed' || type === 'failed')
		return { conditions: [{ field: 'status', value: type }], sortBy: 'finishedAt' };
	if (type === 'review')
		return { conditions: [{ field: 'review', value: 'pending' }], sortBy: 'updatedAt' };
	if (type !== 'overdue') return undefined;
	// With no condition on their status, only open resources are found.
	const isLate = { field: 'dueBy', operator: 'before', value: Date.now() } as const;
	return { conditions: [isLate], sortBy: 'dueBy' };
}

function tagConditions({ tags }: LaunchSettings): ConditionInput[] {
	const lists = [
		['hasAll', tags?.all],
		['hasAny', tags?.any],
		['hasNone', tags?.none],
	] as const;
	return lists.flatMap(([operator, value]) =>
		value?.length ? [{ field: 'tags' as const, operator, value }] : [],
	);
}

const reasonOf = (type: EventType, { reason, review }: Resource): string | null =>
	type === 'failed' ? reason : type === 'review' ? (review?.note ?? null) : null;

async function findLatest(client: Client, settings: LaunchSettings): Promise<Told | undefined> {
	let latest: Told | undefined;
	for (const type of settings.events!) {
		const search = searchFor(type);
		if (!search) continue;
		const { conditions, sortBy } = search;
		const where = { conditions: [...conditions, ...tagConditions(settings)] };
		for (const name of settings.queues) {
			const read = (withoutArchive: boolean): ReturnType<Queue['peek']> =>
				client
					.queue(name)
					.peek({ where: { ...where, withoutArchive }, sortBy, reverse: true, limit: 1 });
			const page = await read(false).catch((error: Error) =>
				isOfArchive(error) ? read(true) : Promise.reject(error),
			);
			const [resource] = page.resources;
			if (!resource || (latest && latest.at >= resource[sortBy]!)) continue;
			const { id: resourceId, queue, [sortBy]: at } = resource;
			latest = { type, at: at!, queue, reason: reasonOf(type, resource), resourceId, resource };
		}
	}
	return latest;
}

function sampleResource(type: EventType, queue: string, now: string): Resource {
	const status = type === 'completed' || type === 'failed' ? type : 'inProgress';
	const author = { type: 'system', name: 'Sample' } as const;
	return {
		id: 'SAMPLE',
		queue,
		value: {},
		reference: 'SAMPLE',
		priority: 0,
		tags: [],
		attempt: 1,
		attemptsLeft: null,
		status,
		group: null,
		locks: { read: null, write: null },
		takenBy: null,
		notBefore: null,
		dueBy: type === 'overdue' ? now : null,
		expiresAt: null,
		deadline: type === 'overdue' ? type : null,
		parentId: null,
		files: [],
		progress: null,
		reason: status === 'failed' ? 'A made-up reason' : null,
		failureKind: status === 'failed' ? 'business' : null,
		startedAt: now,
		finishedAt: status === 'inProgress' ? null : now,
		handlingMs: 0,
		author,
		createdAt: now,
		editor: author,
		updatedAt: now,
		version: 0,
	};
}

function sampleOf({ events, queues: [queue] }: LaunchSettings): Told {
	const [type, at] = [events![0], new Date().toISOString()];
	const resource = searchFor(type) ? sampleResource(type, queue, at) : null;
	return {
		sample: true,
		type,
		at,
		queue: type === 'redisFull' ? null : queue,
		reason: type === 'completed' || type === 'overdue' ? null : 'A made-up reason',
		resourceId: resource?.id ?? null,
		resource,
	};
}

export async function testEvent(
	context: IExecuteFunctions,
	client: Client,
	settings: LaunchSettings,
): Promise<ShownEvent> {
	const real = await findLatest(client, settings);
	context.addExecutionHints({
		message: real
			? 'This is a test with the latest real resource that fits. No event was used up.'
			: 'This is a made-up sample, since nothing in the queue fits yet. Real events come once the workflow is published.',
		location: 'outputPane',
	});
	const told = real ?? sampleOf(settings);
	const about = { ...told, resourceId: real?.resourceId ?? null };
	return { ...told, id: null, link: linkTo(await client.consoles.address(), about) };
}
