import type { IDataObject, IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import type { Client } from '../../lib';
import type { Launch } from '../../lib/launch/trigger';
import { hasCode } from '../../lib/model/errors';
import type { LaunchSettingsInput } from '../../lib/model/launch';
import { acquireClientFor, retainClient, type ClientLease } from '../shared/clients';
import { toNodeError } from '../shared/errors';
import { adoptRun, hintAtTestRun, runOf } from '../shared/execution';
import { toItems } from '../shared/items';
import { settingsOf } from './settings';

/** The field of the emitted item in which a launch travels to its execution. */
export const LAUNCH_FIELD = 'resourceQueueLaunch';

/** The clients of this process's active triggers, by site. */
export const activeClients = new Map<string, Client>();

interface Options {
	freeSlotWhenParked?: boolean;
	files?: boolean;
	simplify?: boolean;
}

const optionsOf = (context: IExecuteFunctions): Options =>
	context.getNodeParameter('options', 0, {}) as Options;

const settingsIn = (context: IExecuteFunctions): LaunchSettingsInput =>
	settingsOf((field) => context.getNodeParameter(field, 0, ''), context.getTimezone());

/** What a run gets in the modes that hand over no resources. */
function startItem({ mode, queues = [] }: LaunchSettingsInput, time: number): INodeExecutionData {
	const startedAt = new Date(time).toISOString();
	const json: IDataObject = { mode, queue: queues[0] ?? null, queues, startedAt };
	return { json, pairedItem: { item: 0 } };
}

async function adopt(
	context: IExecuteFunctions,
	client: Client,
	{ runId, resources, startedAt }: Launch,
): Promise<INodeExecutionData[]> {
	const { freeSlotWhenParked, ...itemOptions } = optionsOf(context);
	const run = await adoptRun(context, client, runId, { freeSlotWhenParked });
	if (resources.length === 0) return [startItem(settingsIn(context), startedAt)];
	return toItems(context, run, resources, itemOptions);
}

/** An editor test borrows what a real run would get, whatever the hour or the caps. */
async function tryOut(context: IExecuteFunctions, client: Client): Promise<INodeExecutionData[]> {
	const { checkSettings } = await import('../../lib/launch/validate');
	const settings = checkSettings(settingsIn(context));
	const { mode, queues, tags, batchSize } = settings;
	await Promise.all(queues.map((name) => client.queue(name).info()));
	if (mode !== 'resource' && mode !== 'batch') return [startItem(settings, Date.now())];

	const run = await runOf(context, client);
	for (const queue of queues) {
		const resources = await run.getNext(queue, { tags, count: mode === 'batch' ? batchSize : 1 });
		if (resources.length === 0) continue;
		hintAtTestRun(context);
		return toItems(context, run, resources, optionsOf(context));
	}
	context.addExecutionHints({
		message: 'Nothing is ready in the queue. Add a resource, then test again.',
		location: 'outputPane',
	});
	return [];
}

/** Reading a credential costs n8n a query and a decryption, which its own process can spare it. */
async function clientFor(context: IExecuteFunctions, site = ''): Promise<ClientLease> {
	const client = activeClients.get(site);
	return client ? { client, release: retainClient(client) } : acquireClientFor(context);
}

export async function beginExecution(context: IExecuteFunctions): Promise<INodeExecutionData[]> {
	const launch = context.getInputData()[0]?.json[LAUNCH_FIELD] as
		(Launch & { site: string }) | undefined;
	try {
		const { client, release } = await clientFor(context, launch?.site);
		return await (launch ? adopt(context, client, launch) : tryOut(context, client)).finally(
			release,
		);
	} catch (error) {
		// The run was given up while n8n kept the execution waiting, and its work has gone to another.
		if (launch && hasCode(error, 'runEnded')) return [];
		throw toNodeError(context.getNode(), error);
	}
}
