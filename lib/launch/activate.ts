import { createHash } from 'node:crypto';
import type { Client } from '../client/client';
import { storeOf } from '../client/store-of';
import { invalidInput, quote } from '../model/errors';
import type { LaunchSettings } from '../model/launch';
import { nameKey } from '../model/launch-snapshot';
import { listPools } from '../store/launch/controls';
import { readRegistry, testedQueues } from '../store/launch/registry';
import { encodeFilter } from '../store/resources/take';
import type { Store } from '../store/store';
import { Launcher } from './launcher';
import type { Subscription } from './subscription';
import type { ActiveTrigger, Trigger } from './trigger';
import { checkChain, checkSettings } from './validate';

const launchers = new WeakMap<Store, Launcher>();

/**
 * Separate n8n instances give a workflow different IDs, so its copies are known by their name and
 * by what they take from. They share one cap.
 */
function conditionIdOf({ workflow, label }: Trigger, settings: LaunchSettings): string {
	const { mode, queues, tags } = settings;
	const subject =
		mode === 'time' || mode === 'drained' ? label : [nameKey(queues[0]), encodeFilter(tags)];
	const identity = JSON.stringify([nameKey(workflow.name), subject]);
	return createHash('sha256').update(identity).digest('hex').slice(0, 16);
}

/** Within one process, triggers that look alike are different triggers all the same. */
function unusedId(wanted: string, others: Subscription[]): string {
	let id = wanted;
	for (let copy = 2; others.some(({ condition }) => condition.id === id); copy++)
		id = `${wanted}-${copy}`;
	return id;
}

async function assertAllExist(client: Client, settings: LaunchSettings): Promise<void> {
	const { queues, pool } = settings;
	await Promise.all(
		[...queues, ...testedQueues(settings)].map((name) => client.queue(name).info()),
	);
	if (
		!pool ||
		(await listPools(storeOf(client))).some(({ name }) => nameKey(name) === nameKey(pool))
	)
		return;
	throw invalidInput(
		`The pool ${quote(pool)} does not exist`,
		'Create it first, in the console or with the Resource Queue node (Pool, Set).',
	);
}

/** Starts runs for a trigger until it is closed. Throws if its condition cannot work. */
export async function activate(client: Client, trigger: Trigger): Promise<ActiveTrigger> {
	const store = storeOf(client);
	const settings = checkSettings(trigger.settings);
	const condition = { id: conditionIdOf(trigger, settings), workflow: trigger.workflow, settings };
	if (trigger.strict) await assertAllExist(client, settings);
	const { conditions, offline } = await readRegistry(store);
	checkChain(
		condition,
		conditions.filter(({ id }) => !offline.includes(id)),
	);

	const launcher = launchers.get(store) ?? new Launcher(client);
	launchers.set(store, launcher);
	const id = unusedId(condition.id, [...launcher.subscriptions]);
	const subscription = launcher.subscribe({ ...condition, id }, trigger);

	let onClosed: () => void;
	const finished = new Promise<void>((resolve) => (onClosed = resolve)).then(() =>
		subscription.queuedRuns.whenEmpty(),
	);
	const close = async (): Promise<void> => {
		await launcher.unsubscribe(subscription);
		if (launcher.subscriptions.size === 0 && launchers.get(store) === launcher) {
			launchers.delete(store);
			await launcher.close();
		}
		onClosed();
	};
	try {
		await launcher.start(subscription);
	} catch (error) {
		await close();
		throw error;
	}
	return { conditionId: id, close, finished };
}
