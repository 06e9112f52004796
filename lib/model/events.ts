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
}

/** The queue in which a launch condition's events wait. */
export const eventQueueOf = (conditionId: string): string => `events:${conditionId}`;
export const isEventQueue = (name: string): boolean => /^events:[0-9a-f]{16}(-\d+)?$/.test(name);
