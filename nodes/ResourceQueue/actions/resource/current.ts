import type { IDataObject, INodeExecutionData, IRunExecutionData } from 'n8n-workflow';
import type { ResourceRef } from '../../../../lib';
import { quote } from '../../../../lib/model/errors';
import { invalidInput } from '../../../shared/errors';
import { executionData } from '../../../shared/execution-internals';
import { heldIn, holdsIn, runsIn } from '../../../shared/execution-memory';
import { chosenQueue } from '../../../shared/queue-locator';
import type { Step } from '../../step';
import { Lineage, type Trace } from './lineage';

const CLOSING = ['complete', 'fail', 'postpone'];

function traceOf(step: Step, index: number, queue: string, callers: IRunExecutionData[]): Trace {
	const data = executionData(step.context);
	const inQueue = (ref: ResourceRef): boolean => !queue || ref.queue.toLowerCase() === queue;
	const upstream = (kind: string, test: (json: IDataObject) => boolean): Trace => {
		const accepts = (ref: ResourceRef, { json }: INodeExecutionData): boolean =>
			inQueue(ref) && test(json);
		const lineage = step.once(
			`lineage ${kind} ${queue}`,
			() => new Lineage(data.resultData.runData, accepts),
		);
		return lineage.trace(step.items[index], step.context.getExecuteData().source?.main?.[0], index);
	};
	const isTaken = ({ takenBy }: { takenBy?: unknown }): boolean =>
		[data, ...callers].some((each) => runsIn(each).some(({ runId }) => runId === takenBy));

	const got = upstream('got', (json) => !('created' in json));
	// What a worker has only looked up on the way is not the work that it means to close.
	if (CLOSING.includes(step.parameter('operation', index))) {
		const taken = upstream('taken', isTaken);
		const id = taken.found.length === 1 ? taken.found[0].id : undefined;
		// Neither is one that it had closed or given back before it got another.
		const isBehind =
			id !== undefined &&
			!got.found.some((ref) => ref.id === id) &&
			!upstream(id, (json) => json.id === id).found.some(isTaken);
		if (taken.found.length > 0 && !isBehind) return taken;
		const isStillHeld = (json: IDataObject): boolean =>
			isTaken(json) && [data, ...callers].some((each) => holdsIn(each, String(json.id)));
		const earlier = isBehind ? upstream('still held', isStillHeld) : undefined;
		if (earlier?.found.some((ref) => ref.id !== id)) return earlier;
	}
	if (got.found.length > 0) return got;

	// A tool's input comes from the model, and a sub-workflow may be handed only the value.
	const held = step.once(`held ${queue}`, () =>
		[data, ...callers].map((each) => heldIn(each).filter(inQueue)).find((refs) => refs.length > 0),
	);
	// What Create has added is the current resource only in a workflow that works on no other.
	return held ? { found: held, merged: false } : upstream('created', (json) => 'created' in json);
}

/** The resource that an item belongs to, or all those that were merged into it. */
export function currentResources(
	step: Step,
	index: number,
	callers: IRunExecutionData[],
): ResourceRef[] {
	const queue = chosenQueue(step.parameter('queue', index));
	const { found, merged } = traceOf(step, index, queue.toLowerCase(), callers);
	if (found.length === 0) {
		throw invalidInput(
			`There is no current resource${queue && ` of the queue ${quote(queue)}`}`,
			'Put this node after the Resource Queue Trigger or a Get operation, or choose the resource by ID.',
		);
	}
	const ofOneQueue = found.every((ref) => ref.queue === found[0].queue);
	if (found.length === 1 || (merged && ofOneQueue)) return found;
	throw invalidInput(
		`This item could belong to any of ${found.length} resources`,
		ofOneQueue
			? 'Choose the resource by ID. If a Code node comes before this one, let it run once for each item.'
			: 'Pick the queue of the one that you mean.',
	);
}
