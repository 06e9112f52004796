import type { Resource } from './resource';

export const EVENT_TYPES = [
	'completed',
	'failed',
	'overdue',
	'review',
	'backlogSize',
	'backlogAge',
	'outageBegan',
	'outageEnded',
	'redisFull',
] as const;
export type EventType = (typeof EVENT_TYPES)[number];

export const EVENT_NAMES: Record<EventType, string> = {
	completed: 'A resource is completed',
	failed: 'A resource fails for good',
	overdue: 'A resource becomes overdue',
	review: 'A resource needs a review',
	backlogSize: 'The backlog grows too large',
	backlogAge: 'The backlog grows too old',
	outageBegan: 'An outage begins',
	outageEnded: 'An outage ends',
	redisFull: 'Redis is nearly full',
};

export interface QueueEvent {
	/** An event may come twice, with the same ID. */
	id: string;
	type: EventType;
	at: string;
	queue: string | null;
	reason: string | null;
	resourceId: string | null;
	/** As it was then. A large one, or one in a long backlog, is as it is now, and null if it is gone. */
	resource: Resource | null;
	/** To what it tells of, in the console. null while no console has made its address known. */
	link: string | null;
}

export function linkTo(
	consoleAddress: string | null,
	{ type, queue, resourceId }: Pick<QueueEvent, 'type' | 'queue' | 'resourceId'>,
): string | null {
	if (consoleAddress === null) return null;
	if (queue === null) return `${consoleAddress}#/queues`;
	const [page, params] = type.startsWith('outage')
		? ['launch', { queue }]
		: ['queue', { name: queue, ...(resourceId && { resource: resourceId }) }];
	return `${consoleAddress}#/${page}?${new URLSearchParams(params).toString()}`;
}

/** The queue in which a launch condition's events wait. */
export const eventQueueOf = (conditionId: string): string => `events:${conditionId}`;
export const isEventQueue = (name: string): boolean => /^events:[0-9a-f]{16}(-\d+)?$/i.test(name);
