import type { ResourceRef } from '../../../../lib';
import { invalidInput, QueueError, quote } from '../../../../lib/model/errors';
import { executionData, parentOf } from '../../../shared/n8n/internals';
import { runsIn, workOf } from '../../../shared/n8n/memory';
import {
	nearest,
	sightingIn,
	type Layer,
	type Origin,
	type Role,
	type Sighting,
} from '../../../shared/n8n/origin';
import { chosenQueue } from '../../../shared/queue-locator';
import type { Step } from '../../step';

const CLOSING = ['complete', 'fail', 'postpone', 'split', 'requestReview'];
/** These mean the work, and never what was borrowed for it. */
const ABOUT_WORK = [
	'complete',
	'fail',
	'retry',
	'split',
	'requestReview',
	'getChildren',
	'reportProgress',
];
/** These say that the work so far has succeeded. */
const SUCCEEDING = ['complete', 'split'];
/** These find the resource that an event tells of. To close or delete it could be meant for the event. */
const AFTER_EVENT = ['retry', 'modify', 'getChildren'];
const BY_ID = 'choose the resource by ID';
const IDS_NAMED = 10;

/** What the execution holds, and then what each of its callers does, nearest first. */
export type Holdings = () => ResourceRef[][];

function heldLayer(holdings: Holdings, inQueue: (ref: ResourceRef) => boolean): Layer[] {
	for (const held of holdings()) {
		const resources = held
			.filter(inQueue)
			.map(({ id, queue, reusable }): Sighting => ({ id, queue, reusable, role: 'got' }));
		if (resources.length > 0) return [{ by: '', behind: [], resources, uncertain: true }];
	}
	return [];
}

function find(
	step: Step,
	origin: Origin,
	queue: string,
	holdings: Holdings,
): { found: Sighting[]; uncertain: boolean } {
	const operation = step.parameter<string>('operation', 0);
	// With its queue picked, a borrowed resource is found, and the store says why it cannot finish.
	const inQueue = (ref: ResourceRef): boolean =>
		queue ? ref.queue.toLowerCase() === queue : !(ref.reusable && ABOUT_WORK.includes(operation));
	const among = (
		layers: Layer[],
		test: (sighting: Sighting) => boolean,
	): ReturnType<typeof find> | undefined => {
		const found = layers.flatMap(({ resources, uncertain }) =>
			resources.filter(uncertain ? inQueue : test),
		);
		const uncertain = layers.some((layer) => layer.uncertain);
		return found.length > 0
			? { found: [...new Map(found.map((each) => [each.id, each])).values()], uncertain }
			: undefined;
	};
	const as = (...roles: Role[]): ReturnType<typeof among> => {
		const test = (sighting: Sighting): boolean =>
			roles.includes(sighting.role) && inQueue(sighting);
		return among(nearest(origin, test), test);
	};

	// What a worker has only looked up on the way is not the work that it means to close.
	const onWay =
		(CLOSING.includes(operation) ? as('taken') : undefined) ?? as('taken', 'got', 'closed');
	// Once the work is closed, what is left to unlock is what was borrowed for it.
	if (operation === 'unlock' && onWay?.found.every(({ role }) => role === 'closed')) {
		const isOut = (each: Sighting): boolean =>
			each.reusable === true && each.role !== 'closed' && inQueue(each);
		return among(nearest(origin, isOut), isOut) ?? onWay;
	}
	if (onWay) return onWay;
	const told = AFTER_EVENT.includes(step.parameter('operation', 0)) && as('told');
	if (told) return told;
	const held = step.once(`held ${queue}`, () => heldLayer(holdings, inQueue));
	// A tool's input comes from the model, and a sub-workflow may be handed nothing of the resource.
	const fallsBack = (step.isTool || parentOf(step.context)) && !origin.blankFrom;
	// What Create has added is the current resource only in a workflow that works on no other.
	const other = held.length === 0 ? as('created') : fallsBack ? among(held, inQueue) : undefined;
	return other ?? { found: [], uncertain: false };
}

function holdsOnlyTriggers(step: Step): boolean {
	const held = runsIn(executionData(step.context)).flatMap(workOf);
	return held.length > 0 && held.every((hold) => 'taken' in hold && hold.taken === 'trigger');
}

function assertSamePlace(step: Step, { id, from }: Sighting): void {
	if (!from || from.place === step.client.connection.place) return;
	throw invalidInput(
		`Resource ${id} comes from another Redis or namespace than this node's credential names`,
		`Give this node the credential of the node ${quote(from.node)}.`,
	);
}

/** An ID that was copied from the item must not be looked up in another namespace. */
export function assertIdIsFromHere(step: Step, index: number, id: string): void {
	const sightings = step.origin(index).layers.flatMap((layer) => sightingIn(layer, id) ?? []);
	if (
		sightings.length > 0 &&
		!sightings.some(({ from }) => from?.place === step.client.connection.place)
	)
		assertSamePlace(step, sightings[0]);
}

function adviceForNone(step: Step, { blankFrom, layers }: Origin): string {
	if (!blankFrom && layers.length > 0 && layers.every(({ resources }) => resources[0].reusable))
		return `This item comes from a reusable queue, whose resources never finish. ${
			step.parameter('operation', 0) === 'split'
				? 'To make a parent here, set Which Resource to A New Parent.'
				: 'Give it back with Unlock, or let the execution end.'
		}`;
	if (layers.some(({ resources }) => resources[0].role === 'told'))
		return `This item tells of an event, which needs no closing. To act on the resource that it tells of, ${BY_ID}.`;
	if (step.toolCall)
		return `This session holds none, and what it kept too long has gone back. Get one first, or ${BY_ID}.`;
	return blankFrom
		? `This item only says that the node ${quote(blankFrom)} had nothing (Not Found, or Always Output Data). Do not send it here, or ${BY_ID}.`
		: `Put this node after the Resource Queue Trigger or a Get operation, or ${BY_ID}.`;
}

function adviceForSeveral(step: Step, found: ResourceRef[], ofOneQueue: boolean): string {
	// An MCP client can neither change the workflow nor look up what it holds.
	if (step.toolCall) {
		const ids = found.slice(0, IDS_NAMED).map(({ id }) => id);
		const more = found.length > IDS_NAMED ? ' and more' : '';
		return `This session holds ${ids.join(', ')}${more}. Use a tool that chooses the resource by ID.`;
	}
	return ofOneQueue
		? `Keep the resource's "id" in the item, or ${BY_ID}. A Code node can also run once for each item.`
		: 'Pick the queue of the one that you mean.';
}

/** The resource that an item belongs to, or all those that were merged into it. */
export function currentResources(step: Step, index: number, holdings: Holdings): ResourceRef[] {
	const queue = chosenQueue(step.parameter('queue', index));
	const origin = step.origin(index);
	const operation = step.parameter<string>('operation', index);
	if (origin.failure && SUCCEEDING.includes(operation)) {
		throw new QueueError(
			'conflict',
			`The node ${quote(origin.failure.node)} failed (${origin.failure.message}), and n8n sent its items on as a success`,
			`The resource was not ${operation === 'split' ? 'split' : 'completed'}. Mend the error in that node.`,
		);
	}
	const { found, uncertain } = find(step, origin, queue.toLowerCase(), holdings);
	if (found.length === 0) {
		const isLost = origin.blankFrom && SUCCEEDING.includes(operation);
		throw new QueueError(
			isLost && holdsOnlyTriggers(step) ? 'itemLost' : 'invalidInput',
			`There is no current resource${queue && ` of the queue ${quote(queue)}`}`,
			adviceForNone(step, origin),
		);
	}
	const ofOneQueue = found.every((ref) => ref.queue === found[0].queue);
	if (found.length > 1 && (uncertain || !ofOneQueue)) {
		throw invalidInput(
			`This item could belong to any of ${found.length} resources`,
			adviceForSeveral(step, found, ofOneQueue),
		);
	}
	for (const sighting of found) assertSamePlace(step, sighting);
	return found.map(({ id, queue: name }) => ({ id, queue: name }));
}
