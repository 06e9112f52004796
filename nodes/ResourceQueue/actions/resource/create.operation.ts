import { randomUUID } from 'node:crypto';
import type { INodeExecutionData } from 'n8n-workflow';
import type { NewResource, Queue } from '../../../../lib';
import { QueueError } from '../../../../lib/model/errors';
import { resourceJson } from '../../../shared/items';
import { runIndexOf } from '../../../shared/n8n/internals';
import { memoryOf } from '../../../shared/n8n/memory';
import { assertCanWait } from '../../../shared/n8n/slots';
import { queueLocator } from '../../../shared/queue-locator';
import { millisecondsOf } from '../../inputs';
import type { Operation } from '../../operation';
import { NOT_DONE, type Answer, type Step } from '../../step';
import { newResourceFields, newResourceOf, newResourceOptions } from './new-resource';
import { lockOptions, locksOf, optionsField } from './options';

/** Files are sent once this much has gathered, so that they are never all in memory. */
const FILE_BYTES_AT_ONCE = 64 * 1024 * 1024;

interface Options {
	createQueue: boolean;
	lock: string;
	lockUntil: unknown;
	waitForResult: unknown;
}

interface Entry {
	index: number;
	queue: string;
	resource: NewResource;
	createQueue: boolean;
	waitMs?: number;
}

async function entryOf(step: Step, index: number): Promise<Entry> {
	const queue = step.queueName(index);
	const resource = await newResourceOf(step, index, (name) => step.parameter(name, index));
	const { lock, lockUntil, createQueue = false, waitForResult } = step.options<Options>(index);
	if (lock || lockUntil) resource.locks = await locksOf(step, lock, lockUntil);
	const waitMs = millisecondsOf(waitForResult, 'Wait for Result');
	if (waitMs) assertCanWait(step.context);
	return { index, queue, resource, createQueue, waitMs };
}

const resourcesOf = (entries: Entry[]): NewResource[] => entries.map(({ resource }) => resource);

/** The one queue of these entries. */
async function queueOf(step: Step, entries: Entry[]): Promise<Queue> {
	const name = entries[0].queue;
	if (entries.some(({ createQueue }) => createQueue)) await step.client.createQueue(name);
	const owner = entries.some(({ resource }) => resource.locks) ? step.run() : step.viewer();
	return (await owner).queue(name);
}

/**
 * The key under which Redis notes what this pass of the node has added, if n8n may well run it again:
 * by Retry On Fail, or by a retry of the execution after Wait for Result has timed out.
 */
export function repeatKeyOf(step: Step): string | undefined {
	const { context } = step;
	const { name, retryOnFail, parameters } = context.getNode();
	const waits = (parameters.options as Partial<Options> | undefined)?.waitForResult;
	if (step.isTool || !(retryOnFail || waits)) return undefined;
	const [keys, runIndex] = [(memoryOf(context).repeatKeys ??= {}), runIndexOf(context)];
	if (keys[name]?.runIndex !== runIndex) keys[name] = { runIndex, key: randomUUID() };
	return keys[name].key;
}

async function store(step: Step, entries: Entry[], answers: Answer[]): Promise<void> {
	const [queue, resources] = [await queueOf(step, entries), resourcesOf(entries)];
	const key = repeatKeyOf(step);
	const repeatable = key ? { key, positions: entries.map(({ index }) => index) } : undefined;
	const outcomes = step.context.continueOnFail()
		? await queue.createEach(resources, repeatable)
		: await queue.create(resources, repeatable);
	outcomes.forEach((outcome, position) => {
		const { index, resource } = entries[position];
		const reference = String(resource.reference ?? '').trim() || null;
		if (outcome instanceof QueueError) return void (answers[index] = { error: outcome });
		const { id, created, replaced = false, followUp = false } = outcome;
		const json = { id, queue: queue.name, reference, created };
		// Both are always there, so that they can be dragged into an If node.
		answers[index] = [
			{ json: resource.ifExists === 'replace' ? { ...json, replaced, followUp } : json },
		];
	});
}

/**
 * Fills in the answers of these entries. False if the node has failed. Unless it goes on after
 * errors, one bad entry stores none, in any queue.
 */
async function send(step: Step, entries: Entry[], answers: Answer[]): Promise<boolean> {
	const byQueue = new Map<string, Entry[]>(entries.map(({ queue }) => [queue, []]));
	for (const entry of entries) byQueue.get(entry.queue)!.push(entry);
	const eachQueue = async (work: (part: Entry[]) => Promise<void>): Promise<boolean> => {
		for (const part of byQueue.values()) {
			try {
				await work(part);
			} catch (error) {
				const culprit = error instanceof QueueError ? error.index : undefined;
				for (const { index } of culprit === undefined ? part : [part[culprit]]) {
					answers[index] = { error };
				}
				if (!step.context.continueOnFail()) return false;
			}
		}
		return true;
	};
	const checked =
		byQueue.size === 1 ||
		step.context.continueOnFail() ||
		(await eachQueue(async (part) => (await queueOf(step, part)).check(resourcesOf(part))));
	return checked && eachQueue((part) => store(step, part, answers));
}

async function resultOf(
	step: Step,
	[{ json }]: INodeExecutionData[],
	timeoutMs: number,
): Promise<Answer> {
	const queue = step.client.queue(json.queue as string);
	const resource = await queue.waitForResult(json.id as string, { timeoutMs, signal: step.signal });
	const { id: _id, queue: _queue, reference: _reference, ...outcome } = json;
	return [{ json: { ...resourceJson(resource), ...outcome } }];
}

async function createAll(step: Step): Promise<Answer[]> {
	const answers: Answer[] = step.items.map(() => NOT_DONE);
	const waits = new Map<number, number>();
	let [entries, fileBytes]: [Entry[], number] = [[], 0];
	for (let index = 0; index < step.items.length; index++) {
		try {
			const entry = await entryOf(step, index);
			entries.push(entry);
			if (entry.waitMs) waits.set(index, entry.waitMs);
			for (const { data } of entry.resource.files ?? []) fileBytes += data.byteLength;
		} catch (error) {
			answers[index] = { error };
			if (!step.context.continueOnFail()) return answers;
		}
		if (fileBytes < FILE_BYTES_AT_ONCE && index < step.items.length - 1) continue;
		if (step.signal.aborted || !(await send(step, entries, answers))) return answers;
		[entries, fileBytes] = [[], 0];
	}
	if (waits.size === 0) return answers;
	return step.each(async (index) => {
		const [answer, waitMs] = [answers[index], waits.get(index)];
		return waitMs && Array.isArray(answer) ? resultOf(step, answer, waitMs) : answer;
	});
}

export const create: Operation = {
	value: 'create',
	name: 'Create',
	action: 'Create resource',
	description: 'Add each input item to a queue',
	gives: 'created',
	properties: [
		queueLocator({
			hint: 'For a new queue, open the list and type its name',
		}),
		...newResourceFields,
		optionsField([
			...newResourceOptions,
			...lockOptions,
			{
				displayName: 'Create Queue If Missing',
				name: 'createQueue',
				type: 'boolean',
				default: true,
				description: 'Whether to create the queue, with default settings, if it does not exist',
			},
			{
				displayName: 'Wait for Result (Seconds)',
				name: 'waitForResult',
				type: 'number',
				typeOptions: { minValue: 0 },
				default: 60,
				description:
					'Wait at most this long until the resource is completed or failed, and output it with its result or reason',
			},
		]),
	],
	async execute(step) {
		const answers = await createAll(step);
		const key = repeatKeyOf(step);
		// If this fails, the note expires by itself.
		if (key && answers.every((answer) => Array.isArray(answer) && answer !== NOT_DONE))
			await step.client.forgetRepeatable(key).catch(() => undefined);
		return answers;
	},
};
