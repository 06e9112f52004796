import type { Client } from '../client/client';
import { storeOf } from '../client/store-of';
import { cannotWatch, invalidInput, limitExceeded, quote } from '../model/errors';
import type { LaunchSettings } from '../model/launch';
import { identityIdOf } from '../model/launch-identity';
import { nameKey, type LaunchedRun } from '../model/launch-snapshot';
import type { RunInfo } from '../model/run';
import { listPools } from '../store/launch/controls';
import { moveRuns, saveIdentity } from '../store/launch/identities';
import {
	onlineConditions,
	readRegistry,
	setPublished,
	testedQueues,
} from '../store/launch/registry';
import type { Store } from '../store/store';
import { auditCondition } from './audit';
import { identify, type Identified } from './identify';
import { Launcher } from './launcher';
import type { Subscription } from './subscription';
import type { ActiveTrigger, Trigger } from './trigger';
import { checkChain, checkSettings } from './validate';

const launchers = new WeakMap<Store, Launcher>();
const lastInLine = new WeakMap<Store, Promise<unknown>>();

/** Triggers are identified one at a time, so that each sees what the one before it has claimed. */
function inTurn<Result>(store: Store, work: () => Promise<Result>): Promise<Result> {
	const result = Promise.resolve(lastInLine.get(store)).then(work);
	lastInLine.set(
		store,
		result.catch(() => undefined),
	);
	return result;
}

async function assertAllExist(client: Client, settings: LaunchSettings): Promise<void> {
	const { queues, pool } = settings;
	const infos = await Promise.all(
		[...queues, ...testedQueues(settings)].map((name) => client.queue(name).info()),
	);
	const lender = infos.slice(0, queues.length).find(({ reusable }) => reusable);
	if (lender) throw cannotWatch(lender.name);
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

/** A workflow that becomes the copy of another, or ceases to be one, takes its live runs along. */
async function bringRuns(
	client: Client,
	{ identity, conditionId, leaves }: Identified,
): Promise<void> {
	const runs: Array<RunInfo & Partial<LaunchedRun>> = await client.listRuns();
	const moves = runs.flatMap(({ id, actor, launch }) => {
		if (!launch || identityIdOf(actor) !== identity.id) return [];
		const condition = launch.condition === leaves ? conditionId : launch.condition;
		return { run: id, condition, workflow: identity.key };
	});
	await moveRuns(storeOf(client), moves);
}

interface Subscribed {
	launcher: Launcher;
	subscription: Subscription;
}

async function subscribe(
	client: Client,
	trigger: Trigger,
	settings: LaunchSettings,
	replaced?: Subscription,
): Promise<Subscribed> {
	const store = storeOf(client);
	const registry = await readRegistry(store);
	const active = [...(launchers.get(store)?.subscriptions ?? [])]
		.filter((each) => each !== replaced)
		.map(({ condition }) => condition.id);
	const identified = await identify(trigger, settings, registry, active);
	const { identity, conditionId: id, leaves } = identified;
	const condition = { id, workflow: trigger.workflow, workflowKey: identity.key, settings };
	const stored = registry.identities.find((each) => each.id === identity.id);
	const others = registry.identities.filter((each) => each !== stored);
	checkChain(condition, onlineConditions(registry), [identity, ...others]);

	if (leaves || (stored && stored.key !== identity.key)) await bringRuns(client, identified);
	// A start time that has already passed in the new zone was not missed.
	const changesZone = replaced && replaced.condition.settings.timeZone !== settings.timeZone;
	await saveIdentity(store, identity, changesZone ? id : undefined);

	const launcher = launchers.get(store) ?? new Launcher(client);
	launchers.set(store, launcher);
	return { launcher, subscription: launcher.subscribe(condition, identity, trigger) };
}

async function unsubscribe(store: Store, { launcher, subscription }: Subscribed): Promise<void> {
	await launcher.unsubscribe(subscription);
	if (launcher.subscriptions.size > 0 || launchers.get(store) !== launcher) return;
	launchers.delete(store);
	await launcher.close();
}

async function notePublishing(
	client: Client,
	{ subscription: { condition } }: Subscribed,
	published: boolean,
	{ audited = true, mayReturn = false } = {},
): Promise<void> {
	const action = published ? 'condition.publish' : 'condition.unpublish';
	if ((await setPublished(storeOf(client), condition.id, published, mayReturn)) && audited)
		await auditCondition(client.as(condition.workflow), action, condition);
}

/** Starts runs for a trigger until it is closed. Throws if its condition cannot work. */
export async function activate(client: Client, first: Trigger): Promise<ActiveTrigger> {
	const store = storeOf(client);
	let current: Subscribed | undefined;
	let closing: Promise<void> | undefined;
	let handedOver: Promise<unknown> = Promise.resolve();
	let onClosed: () => void;
	const finished = new Promise<void>((resolve) => (onClosed = resolve)).then(
		async () => void (await handedOver),
	);

	const leave = async (subscribed: Subscribed): Promise<void> => {
		await unsubscribe(store, subscribed);
		handedOver = Promise.all([handedOver, subscribed.subscription.queuedRuns.whenEmpty()]);
	};
	const closeAnd = (lastStep?: () => Promise<void>): Promise<void> =>
		(closing ??= Promise.resolve(current && leave(current))
			.then(lastStep)
			.then(onClosed));
	const close = (): Promise<void> => closeAnd();
	const noteUnpublishing = (mayReturn?: boolean): Promise<void> =>
		current!.launcher.whileConnected(() => notePublishing(client, current!, false, { mayReturn }));
	const update = async (trigger: Trigger): Promise<void> => {
		const replaced = current;
		replaced?.subscription.close();
		try {
			const settings = checkSettings(trigger.settings);
			if (trigger.strict) await assertAllExist(client, settings);
			const next = await inTurn(store, () =>
				subscribe(client, trigger, settings, replaced?.subscription),
			);
			if (closing) return await unsubscribe(store, next);
			current = next;
			if (replaced) await leave(replaced);
			const left = replaced?.subscription.condition;
			if (left?.settings.mode === 'event' && left.id !== next.subscription.condition.id)
				await setPublished(store, left.id, false);
			if (!closing) await next.launcher.start(next.subscription);
			const { verdict } = next.subscription;
			if (trigger.strict && verdict?.state === 'tooManyFilters')
				throw limitExceeded('The trigger cannot have its tag filter', verdict.sentence);
			if (!closing)
				await notePublishing(client, next, true, { audited: trigger.justPublished ?? false });
		} catch (error) {
			await close();
			throw error;
		}
	};
	await update(first);
	return {
		get conditionId() {
			return current!.subscription.condition.id;
		},
		update,
		close,
		unpublish: (mayReturn) => closeAnd(() => noteUnpublishing(mayReturn)),
		finished,
	};
}
