// A run may close any resource that nobody holds, and is answered with it. For a key that may not
// read, that would be a way to read, so it reaches only what its run holds or has closed.
import type { Run } from '../client/run';
import type { RunBase } from '../client/run-base';
import { hasCode, runEnded } from '../model/errors';
import type { HistoryEvent } from '../model/history-events';
import type { Closed } from '../model/operations';
import type { Resource, ResourceRef } from '../model/resource';
import { ApiError } from './errors';
import type { Call } from './route';

/** What each way of closing leaves in the history. */
const EVENTS_OF = {
	complete: ['completed'],
	fail: ['failed'],
	review: ['reviewRequested'],
	retry: ['attemptFailed', 'failed'],
	postpone: ['postponed'],
} satisfies Record<string, HistoryEvent[]>;
const CLOSES: HistoryEvent[] = Object.values(EVENTS_OF).flat();

/** The same for a resource in any state, and for none. */
export const notHeld = (): ApiError =>
	new ApiError(
		'forbidden',
		'This run does not hold the resource',
		'Check the ID and the queue, and take it first.',
	);

const isNotHeld = (error: unknown): boolean =>
	hasCode(error, 'notTaken') || hasCode(error, 'resourceNotFound');

export async function onOwn<Result>(
	run: Run,
	{ rights }: Call,
	act: (run: RunBase) => Promise<Result>,
	otherwise: () => Promise<Result> = () => Promise.reject(notHeld()),
): Promise<Result> {
	if (rights.has('read')) return act(run);
	try {
		return await act(run.takenOnly());
	} catch (error) {
		if (!isNotHeld(error)) throw error;
		return otherwise().catch((again: unknown) => {
			throw isNotHeld(again) ? notHeld() : again;
		});
	}
}

/** Like `onOwn`, but the run may also repeat a close of its own. */
export function closeOwn(
	run: Run,
	{ queue: name, id }: ResourceRef,
	how: keyof typeof EVENTS_OF,
	call: Call,
	close: (run: RunBase) => Promise<Closed>,
): Promise<Closed> {
	return onOwn(run, call, close, async () => {
		const queue = run.queue(name);
		const [info, resource, history] = await Promise.all([
			run.info(),
			queue.peekById(id),
			queue.history(id),
		]);
		if (!info) throw runEnded();
		const ownCloses = history.filter(
			({ event, actor, at }) =>
				CLOSES.includes(event) && call.rights.is(actor) && Date.parse(at) >= info.startedAt,
		);
		if (!resource || ownCloses.length === 0) throw notHeld();

		const wanted: HistoryEvent[] = EVENTS_OF[how];
		const earlier = ownCloses.findLast(({ event }) => wanted.includes(event));
		if (!earlier) {
			throw new ApiError(
				'contradiction',
				`Resource ${resource.id} was already closed in another way`,
				'Close each resource once, or take it again first.',
			);
		}
		// Whatever has happened to it since is neither to be shown nor to be undone.
		if (earlier !== history.at(-1))
			return { resource: withheld(resource), repeated: true, handedOff: [] };
		// It awaits its retry. To close it again could spend a second attempt.
		if (earlier.event === 'attemptFailed') return { resource, repeated: true, handedOff: [] };
		return close(run);
	});
}

export function withheld(resource: Resource): Resource {
	const nothing = {
		value: null,
		result: undefined,
		reason: null,
		progress: null,
		review: undefined,
	};
	return { ...resource, ...nothing, files: [], valueHidden: true };
}
