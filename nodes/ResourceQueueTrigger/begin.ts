import type { IDataObject, IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import type { Client, Resource, Run } from '../../lib';
import type { Launch } from '../../lib/launch/trigger';
import { cannotWatch, hasCode } from '../../lib/model/errors';
import { isEventQueue } from '../../lib/model/events';
import type { LaunchSettingsInput } from '../../lib/model/launch';
import { acquireClientFor, retainClient, type ClientLease, type Home } from '../shared/clients';
import { toNodeError } from '../shared/errors';
import { toItems } from '../shared/items';
import { library } from '../shared/library';
import { borrowsWith, findClosers, graphOf } from '../shared/n8n/closers';
import { workflowOf } from '../shared/n8n/internals';
import { noteHeld, rememberedRunOf, type Completion } from '../shared/n8n/memory';
import { addNotes } from '../shared/n8n/pairing';
import { abandon, adoptRun, cancelExecution, hintAtTestRun, runOf } from '../shared/n8n/run';
import { eventItem } from './event-item';
import { settingsOf } from './settings';
import { testEvent } from './test-event';

/** The field of the emitted item in which a launch travels to its execution. */
export const LAUNCH_FIELD = 'resourceQueueLaunch';

export interface EmittedLaunch extends Launch {
	site: string;
	/** Missing in an execution that was queued before an update of the package. */
	home?: Home;
}

/** The clients of this process's triggers, by site and place. */
const triggerClients = new Map<string, { client: Client }>();

/** Lets the trigger's executions in this process use its client, until the result is called. */
export function offerClient(site: string, client: Client): () => void {
	const [key, offer] = [`${site} ${client.connection.place}`, { client }];
	triggerClients.set(key, offer);
	return () => void (triggerClients.get(key) === offer && triggerClients.delete(key));
}

interface Options {
	completion?: Completion;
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

function handOver(
	context: IExecuteFunctions,
	client: Client,
	run: Run,
	resources: Resource[],
): Promise<INodeExecutionData[]> {
	noteHeld(context, client, resources, 'trigger');
	addNotes(context.getExecuteData(), { role: 'taken', place: client.connection.place });
	const { files, simplify } = optionsOf(context);
	return toItems(context, run, resources, { files, simplify });
}

async function adopt(
	context: IExecuteFunctions,
	client: Client,
	launch: Launch,
): Promise<INodeExecutionData[]> {
	const { freeSlotWhenParked, completion = 'auto' } = optionsOf(context);
	const { run, resources } = await adoptRun(context, client, launch, { freeSlotWhenParked });
	if (launch.resources.length === 0) return [startItem(settingsIn(context), launch.startedAt)];
	if (resources.length === 0) {
		await abandon(run);
		cancelExecution(context);
		return [];
	}
	const [{ id, queue }] = resources;
	// An event is not noted as held, so that no node can close it. The run's success does.
	if (isEventQueue(queue)) return [eventItem(context, client, await client.queue(queue).event(id))];
	const graph = graphOf(workflowOf(context));
	const closers = await findClosers(graph, context.getNode().name, {
		queues: [resources[0].queue],
		borrows: borrowsWith(client),
	});
	rememberedRunOf(context, client)!.trigger = { completion, closers };
	return handOver(context, client, run, resources);
}

/** An editor test borrows what a real run would get, whatever the hour, the caps or the quiet time. */
async function tryOut(context: IExecuteFunctions, client: Client): Promise<INodeExecutionData[]> {
	const { checkSettings } = await library();
	const settings = checkSettings(settingsIn(context));
	const { mode, queues, tags, batchSize, wholeGroup } = settings;
	const infos = await Promise.all(queues.map((name) => client.queue(name).info()));
	const lender = infos.find(({ reusable }) => reusable);
	if (lender) throw cannotWatch(lender.name);
	if (mode === 'event')
		return [eventItem(context, client, await testEvent(context, client, settings))];
	if (!['resource', 'batch', 'group'].includes(mode)) return [startItem(settings, Date.now())];

	const run = await runOf(context, client);
	const wanted = {
		tags,
		count: mode === 'batch' ? batchSize : 1,
		wholeGroup: wholeGroup && { ...wholeGroup, quietMs: 0 },
	};
	for (const queue of queues) {
		const resources = await run.getNext(queue, wanted);
		if (resources.length === 0) continue;
		hintAtTestRun(context);
		return handOver(context, client, run, resources);
	}
	context.addExecutionHints({
		message: 'Nothing is ready in the queue. Add a resource, then test again.',
		location: 'outputPane',
	});
	return [];
}

/** Reading a credential costs n8n a query and a decryption, which its own process can spare it. */
async function clientFor(context: IExecuteFunctions, launch?: EmittedLaunch): Promise<ClientLease> {
	const client = launch && triggerClients.get(`${launch.site} ${launch.home?.place}`)?.client;
	return client ? { client, release: retainClient(client) } : acquireClientFor(context, launch);
}

export async function beginExecution(context: IExecuteFunctions): Promise<INodeExecutionData[]> {
	const launch = context.getInputData()[0]?.json[LAUNCH_FIELD] as EmittedLaunch | undefined;
	try {
		const { client, release } = await clientFor(context, launch);
		return await (launch ? adopt(context, client, launch) : tryOut(context, client)).finally(
			release,
		);
	} catch (error) {
		// The run was given up while n8n kept the execution waiting, and its work has gone to another.
		if (!launch || !hasCode(error, 'runEnded')) throw toNodeError(context.getNode(), error);
		cancelExecution(context);
		return [];
	}
}
