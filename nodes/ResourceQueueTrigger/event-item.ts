import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import type { Client, EventType, QueueEvent } from '../../lib';
import { resourceJson } from '../shared/items';
import { addNotes } from '../shared/n8n/pairing';

/** An editor test's has no ID, and may be made up. */
export type ShownEvent = Omit<QueueEvent, 'id'> & { id: string | null; sample?: true };

const HEADLINES: Record<EventType, (resource: string, queue: string) => string> = {
	completed: (resource, queue) => `${resource} in ${queue} was completed`,
	failed: (resource, queue) => `${resource} in ${queue} has failed`,
	overdue: (resource, queue) => `${resource} in ${queue} is overdue`,
	review: (resource, queue) => `${resource} in ${queue} needs a review`,
	backlogSize: (_, queue) => `The backlog of ${queue} is too large`,
	backlogAge: (_, queue) => `The backlog of ${queue} is too old`,
	outageBegan: (_, queue) => `An outage has begun in ${queue}`,
	outageEnded: (_, queue) => `The outage in ${queue} has ended`,
	redisFull: () => 'Redis is nearly full',
};

function sentenceOf({ type, queue, reason, resource, resourceId, sample }: ShownEvent): string {
	const headline = HEADLINES[type](`Resource ${resource?.reference ?? resourceId}`, `"${queue}"`);
	return `${sample ? 'SAMPLE: ' : ''}${headline}${reason ? `: ${reason}` : ''}`;
}

/** It has no `id`, which would make later nodes take it for a resource. */
export function eventItem(
	context: IExecuteFunctions,
	client: Client,
	event: ShownEvent,
): INodeExecutionData {
	const { id, type, at, queue, reason, link, resourceId, resource, sample } = event;
	const simplify = context.getNodeParameter('options.simplify', 0, false) as boolean;
	addNotes(context.getExecuteData(), { role: 'told', place: client.connection.place });
	const json = {
		...(sample && { sample }),
		event: type,
		message: sentenceOf(event),
		time: at,
		queue,
		reason,
		link,
		resourceId,
		resource: resource && resourceJson(resource, simplify),
		eventId: id,
	};
	return { json, pairedItem: { item: 0 } };
}
