import type { z } from 'zod';
import type { Client } from '../client/client';
import { storeOf } from '../client/store-of';
import { describeActor, type Actor } from '../model/actor';
import { hasCode } from '../model/errors';
import { launchNameSchema } from '../model/launch';
import type { stopSchema } from '../model/launch-controls';
import { identityIdOf } from '../model/launch-identity';
import { nameKey, type LaunchedRun } from '../model/launch-snapshot';
import { parse } from '../model/parse';
import type { RunInfo } from '../model/run';
import { readAbouts } from '../store/launch/history';
import { onlineConditions, readRegistry } from '../store/launch/registry';
import { auditQueues } from './audit';
import type { Stop } from './decision/verdict';
import { requireLaunchCondition } from './status';

type StopOptions = z.output<typeof stopSchema>;
type AnyRun = RunInfo & Partial<LaunchedRun>;

/** False if the run had ended. */
export async function applyStop(
	client: Client,
	{ runId, hard, reason, until, overdue }: Stop,
): Promise<boolean> {
	const run = client.joinRun(runId);
	try {
		// Before a hard stop too, so that a run which has not begun is not taken for a failed start.
		await run.requestStop(reason, until);
	} catch (error) {
		if (hasCode(error, 'runEnded')) return false;
		throw error;
	}
	return hard ? run.end({ outcome: 'revoked', reason, overdue }) : true;
}

/** One entry for each condition that the runs belong to, and one for the rest. */
async function auditStops(client: Client, runs: AnyRun[], hard: boolean): Promise<void> {
	const abouts = await readAbouts(storeOf(client));
	for (const id of new Set(runs.map(({ launch }) => launch?.condition))) {
		const own = runs.filter(({ launch }) => launch?.condition === id);
		const details = { workflow: own[0].actor.name, count: own.length, hard };
		await auditQueues(client, 'runs.stop', abouts.get(id ?? '')?.namedQueues ?? [], details);
	}
}

async function stopAll(
	client: Client,
	runs: RunInfo[],
	{ hard, reason: given }: StopOptions,
): Promise<number> {
	const reason = `It was stopped by ${describeActor(client.actor)}${given ? ` (${given})` : ''}.`;
	const stopped = await Promise.all(
		runs.map(({ id }) => applyStop(client, { runId: id, hard, reason })),
	);
	const reached = runs.filter((_, index) => stopped[index]);
	if (client.actor.type !== 'workflow') await auditStops(client, reached, hard);
	return reached.length;
}

export async function stopRun(client: Client, id: string, options: StopOptions): Promise<boolean> {
	const run = await client.joinRun(id).info();
	return run !== null && (await stopAll(client, [run], options)) > 0;
}

export async function stopCondition(
	client: Client,
	id: string,
	options: StopOptions,
): Promise<number> {
	requireLaunchCondition((await readRegistry(storeOf(client))).conditions, id);
	const runs: AnyRun[] = await client.listRuns();
	const own = runs.filter(({ launch }) => launch?.condition === id);
	return stopAll(client, own, options);
}

export async function stopWorkflow(
	client: Client,
	name: string,
	options: StopOptions,
): Promise<number> {
	const key = nameKey(parse(launchNameSchema, name));
	const registry = await readRegistry(storeOf(client));
	const published = new Set(onlineConditions(registry).map(({ workflowKey }) => workflowKey));
	const currentNames = new Map(
		registry.identities
			.filter((each) => published.has(each.key))
			.map(({ id, names }) => [id, names[0]]),
	);
	// A run carries the name that its workflow had when it began.
	const nameOf = (actor: Actor): string =>
		currentNames.get(identityIdOf(actor)) ?? nameKey(actor.name);
	const own = (await client.listRuns()).filter(
		({ actor }) => actor.type === 'workflow' && nameOf(actor) === key,
	);
	return stopAll(client, own, options);
}
