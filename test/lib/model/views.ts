// All that can be seen of a queue, from Redis and from the model.
import { inHands, isOpen, KINDS } from './facts';

const STATUSES = ['new', 'inProgress', 'completed', 'failed'];
const FIELDS = [
	'id',
	'value',
	'reference',
	'priority',
	'tags',
	'group',
	'parentId',
	'status',
	'attempt',
];
const fieldsOf = (r) => Object.fromEntries(FIELDS.map((name) => [name, r[name]]));

export async function realView(client, name) {
	const queue = client.asPerson('Observer').queue(name);
	const [{ resources }, { counts, pausedUntil }, { groups }] = await Promise.all([
		queue.peek({ includeFinished: true }),
		queue.info(),
		queue.groups(),
	]);
	return {
		resources: resources.map((r) => ({
			...fieldsOf(r),
			attemptsLeft: r.attemptsLeft,
			takenBy: r.takenBy,
			locks: KINDS.map((kind) => r.locks[kind]).map(
				(lock) => lock && `${lock.runId} ${lock.releaseAt !== null}`,
			),
			// Which of the newer ones it names is settled only when it ends.
			supersededBy:
				r.supersededBy &&
				(r.status === 'completed' || r.status === 'failed' ? r.supersededBy : true),
		})),
		counts: { ...counts, archived: 0 },
		pausedUntil: pausedUntil && Date.parse(pausedUntil),
		groups: groups.map(({ name, open, held, ready, waitsFor, waitsUntil }) => ({
			...{ name, open, held, ready },
			...(['run', 'quiet', 'queuePause'].includes(waitsFor)
				? { waitsFor: 'a take' }
				: { waitsFor, waitsUntil: waitsUntil ? Date.parse(waitsUntil) : undefined }),
		})),
	};
}

export function modelView(model, name) {
	const [all, groups, { pausedUntil }] = [
		model.inOrder(name),
		model.groupsIn(name),
		model.queues[name],
	];
	const count = (test) => all.filter(test).length;
	return {
		resources: all.map((r) => ({
			...fieldsOf(r),
			attemptsLeft: r.left,
			takenBy: r.taker,
			locks: KINDS.map((kind) => r.locks[kind]).map((lock) =>
				lock ? `${lock.run} ${Boolean(lock.dated)}` : null,
			),
			supersededBy: r.superseded ? (r.endedWith ?? (isOpen(r) || expect.any(String))) : undefined,
		})),
		counts: {
			...Object.fromEntries(STATUSES.map((status) => [status, count((r) => r.status === status)])),
			total: all.length,
			ready: count((r) => model.isReady(r)),
			held: count(inHands),
			delayed: count((r) => r.notBefore > model.now || KINDS.some((kind) => r.locks[kind]?.dated)),
			retrying: 0,
			throttledGroups: groups.filter(({ isThrottled }) => isThrottled).length,
			overdue: 0,
			archived: 0,
			inReview: 0,
		},
		pausedUntil: pausedUntil > model.now ? pausedUntil : null,
		groups: groups
			.filter(({ open }) => open.length > 0)
			.sort((a, b) => a.name.localeCompare(b.name))
			.map((group) => group.view()),
	};
}
