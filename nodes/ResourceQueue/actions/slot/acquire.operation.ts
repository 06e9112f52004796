import type { SlotTimeout } from '../../../../lib';
import { hasCode } from '../../../../lib/model/errors';
import { DEFAULTS, LIMITS } from '../../../../lib/model/limits';
import { memoryOf } from '../../../shared/n8n/memory';
import { millisecondsOf, numberOf } from '../../inputs';
import type { Operation } from '../../operation';
import { NOT_DONE, type Answer, type Step } from '../../step';
import { keepOption, optionsField } from '../resource/options';
import { holderOf, slotNameField, slotNameOf, unchanged, type SlotName } from './holder';

type Wanted = SlotName & { slots: number; waitMs: number };

async function wantedBy(step: Step, index: number): Promise<Wanted> {
	return {
		...(await slotNameOf(step, index)),
		slots: numberOf(step.parameter('slots', index, 1)) ?? 1,
		waitMs: millisecondsOf(step.parameter('wait', index), 'Longest Wait') ?? DEFAULTS.slotWaitMs,
	};
}

/** Gives the timeout, if there was one. Its wait counts from `startedAt`. */
async function acquireOne(
	step: Step,
	{ name, key, slots, waitMs }: Wanted,
	startedAt: number,
): Promise<SlotTimeout | undefined> {
	const { run, path, remembered } = await holderOf(step, name);
	if (path.length > 0) (memoryOf(step.context).askedFor ??= {})[key] = true;
	const leftMs = Math.max(0, waitMs - Math.floor(performance.now() - startedAt));
	try {
		await run.branch(path).acquire(name, { slots, waitMs: leftMs, signal: step.signal });
	} catch (error) {
		return hasCode(error, 'timeout') ? (error as SlotTimeout) : Promise.reject(error);
	}
	if (remembered) (remembered.slots ??= {})[key] ??= { name, slots, waitMs, path };
	return undefined;
}

async function execute(step: Step): Promise<Answer[]> {
	const [keys, wanted] = [[] as string[], new Map<string, Wanted>()];
	const plans = await step.each(async (index) => {
		const own = await wantedBy(step, index);
		keys[index] = own.key;
		const earlier = wanted.get(own.key);
		if (!earlier || own.slots < earlier.slots) wanted.set(own.key, own);
		return NOT_DONE;
	});
	if (!step.context.continueOnFail() && plans.some((plan) => 'error' in plan)) return plans;

	// One after another and in one order, or two executions could each hold what the other awaits.
	const [timeouts, startedAt] = [
		new Map<string, ReturnType<typeof acquireOne>>(),
		performance.now(),
	];
	for (const key of [...wanted.keys()].sort()) {
		const acquiring = acquireOne(step, wanted.get(key)!, startedAt);
		timeouts.set(key, acquiring);
		await acquiring.catch(() => undefined);
	}
	return step.each(async (index) => {
		if (plans[index] !== NOT_DONE) return plans[index];
		const timeout = await timeouts.get(keys[index]);
		const item = unchanged(step, index);
		// As an AI Agent's tool the node has one output, so the answer must be in the data.
		if (!timeout) return step.isTool ? { json: { acquired: true } } : [item];
		const why = { acquired: false, timeoutReason: timeout.problem };
		return { second: { ...item, json: step.isTool ? why : { ...item.json, ...why } } };
	});
}

export const acquire: Operation = {
	value: 'acquire',
	name: 'Acquire',
	action: 'Acquire slot',
	description: 'Wait for a slot of a name, so that only so many executions go on at once',
	outputNames: ['Acquired', 'Timed Out'],
	properties: [
		slotNameField,
		{
			displayName: 'Slots',
			name: 'slots',
			type: 'number',
			typeOptions: { minValue: 1, maxValue: LIMITS.slots },
			default: 1,
			description: 'How many executions may hold this name at once',
			hint: 'The slot is kept until a Release, or until the execution ends',
		},
		{
			displayName: 'Longest Wait (Seconds)',
			name: 'wait',
			type: 'number',
			typeOptions: { minValue: 0 },
			default: 60,
			description: 'After this, the items leave by Timed Out. 0 does not wait.',
		},
		{ ...optionsField([keepOption]), displayOptions: keepOption.displayOptions },
	],
	execute,
};
