// Each operation twice: on Redis, and on the model, which is given Redis's answer.
import { setClock } from '../../support/simulated-clock';
import { onGuards } from './guards';
import { take, takeWhole } from './taking';

const YEAR_MS = 365 * 86_400_000;
const now = { waitMs: 0 };
const nothing = () => undefined;
const idOf = (found) => found?.id ?? null;

function itemsAt(time, items) {
	return items.map(({ when, ...rest }) => ({
		...rest,
		ifExists: rest.reference ? rest.ifExists : undefined,
		notBefore: { later: time + YEAR_MS, soon: time + 3000 }[when] ?? null,
		expiresAt: { expired: 1, expiring: time + 4000 }[when] ?? null,
	}));
}

const locksAt = (time, locks) =>
	Object.fromEntries(
		Object.entries(locks).map(([kind, how]) => [kind, how === 'dated' ? time + YEAR_MS : how]),
	);

/** The rules leave open whether starts that had left the period count again when it is lengthened. */
function decidable(settings, model, queue) {
	const [old, { rate }] = [model.queues[queue].groups.rate, settings];
	const ages = model.groupsIn(queue).flatMap(({ starts }) => starts.map((at) => model.now - at));
	const isOpen = old && rate && ages.some((age) => age >= old.periodMs && age < rate.periodMs);
	return isOpen ? { ...settings, rate: { ...rate, periodMs: old.periodMs } } : settings;
}

function onQueue(step, { client, model, run }) {
	const { queue: name, number, locks, filter, outcome } = step;
	const [queue, items] = [client.queue(name), itemsAt(model.now, step.items)];
	const where = { conditions: [{ field: 'value', operator: 'gte', value: number }] };
	const settings = decidable(step.settings, model, name);
	// Nor do they say whether a hand-off already finds those finished that end with its parent.
	const wholeGroup = { ...step.gathering, latestOnly: step.latestOnly && name === 'A' };
	const group = step.items[0].group;
	const getNext = async (options) =>
		(await run.getNext(name, { ...options, tags: filter })).map(idOf);
	return {
		create: [() => queue.create(items), () => model.create(name, items)],
		take: [
			() => getNext({ count: number }),
			(told) => take(model, run.id, name, number, filter, told),
		],
		takeWhole: [
			() => getNext({ wholeGroup }),
			(told) => takeWhole(model, run.id, name, wholeGroup, filter, told),
		],
		getByValue: [
			() => run.getByCondition(name, { where, locks: locksAt(model.now, locks) }).then(idOf),
			() => model.getByValue(run.id, name, number, locks),
		],
		end: [() => run.end({ outcome }).then(nothing), () => model.end(run.id, outcome)],
		maxAttempts: [
			() => queue.update({ maxAttempts: number }).then(nothing),
			() => model.setMaxAttempts(name, number),
		],
		pause: [
			() => queue.update({ paused: number === 1 }).then(nothing),
			() => void (model.queues[name].paused = number === 1),
		],
		groupSettings: [
			() => queue.update({ groups: settings }).then(nothing),
			() => model.setGroups(name, settings),
		],
		resume:
			group && number > 2
				? [() => queue.resumeGroup(group), () => model.resumeGroup(name, group)]
				: [() => queue.resume().then(nothing), () => model.resume(name)],
		wait: [
			() => setClock(client, model.now + number * 1000).then(nothing),
			() => void (model.now += number * 1000),
		],
	};
}

function onResource(step, { client, model, run }, r, real) {
	const { operation, number, locks, changes, which, holdBack } = step;
	const items = itemsAt(model.now, step.items);
	const closing = { handOff: [{ queue: 'B', resources: items }], ...now };
	const closed = ({ handedOff }) => handedOff;
	const close = () => model.close(run.id, r, operation, items);
	const delayMs = number === 4 && !holdBack ? YEAR_MS : number * 1000;
	return {
		getById: [
			() => run.getById(r.queue, real.id, { locks: locksAt(model.now, locks), ...now }).then(idOf),
			() => model.getById(run.id, r, locks),
		],
		modify: [
			() => run.modify(real, { ...changes, ...now }).then(nothing),
			() => model.modify(run.id, r, changes),
		],
		unlock: [
			() => run.unlock(real, { lock: which }).then(nothing),
			() => model.unlock(run.id, r, which),
		],
		completed: [() => run.complete(real, closing).then(closed), close],
		failed: [() => run.fail(real, closing).then(closed), close],
		retry: [() => run.fail(real, { retry: true, ...closing }).then(closed), close],
		postpone: [
			() => run.postpone(real, { delayMs, holdBack, ...now }).then(nothing),
			() => model.postpone(run.id, r, delayMs, holdBack),
		],
		reopen: [() => client.queue(r.queue).retry(real.id).then(nothing), () => model.retry(r)],
		delete: [
			() => run.queue(r.queue).delete(real.id, now).then(nothing),
			() => model.delete(run.id, r),
		],
		requeue: [
			() => client.asPerson('Operator').queue(r.queue).requeue(real.id).then(nothing),
			() => model.requeue(r),
		],
	};
}

/** `marked` leads from the model's IDs to the real ones. */
export function plan(step, scene, marked) {
	const { model, run } = scene;
	// Mostly a resource that this run has dealings with, or one that is set aside.
	const own = model.resources.filter((r) => r.taker === run.id || r.touched.has(run.id));
	const favoured = [own, own, own, model.resources.filter((r) => r.superseded), []][step.pick % 5];
	const pool = favoured.length > 0 ? favoured : model.resources;
	const r = pool[Math.floor(step.pick / 5) % pool.length];
	const operations = {
		...onQueue(step, scene),
		...onGuards(step, scene, marked),
		...(r && onResource(step, scene, r, { queue: r.queue, id: marked.get(r.id) })),
	};
	return operations[step.operation] ?? operations.create;
}
