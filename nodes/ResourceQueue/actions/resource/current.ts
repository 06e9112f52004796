import type { IDataObject, INodeExecutionData, IRunExecutionData } from 'n8n-workflow';
import type { ResourceRef } from '../../../../lib';
import { quote } from '../../../../lib/model/errors';
import { invalidInput } from '../../../shared/errors';
import { executionData } from '../../../shared/execution-internals';
import { heldIn, runsIn } from '../../../shared/execution-memory';
import { chosenQueue } from '../../../shared/queue-locator';
import type { Step } from '../../step';
import { Lineage, type Trace } from './lineage';

const CLOSING = ['complete', 'fail', 'postpone'];

function traceOf(step: Step, index: number, queue: string, callers: IRunExecutionData[]): Trace {
	const data = executionData(step.context);
	const inQueue = (ref: ResourceRef): boolean => !queue || ref.queue.toLowerCase() === queue;
	const origins = {
		taken: (json: IDataObject): boolean =>
			[data, ...callers].some((each) => runsIn(each).some(({ runId }) => runId === json.takenBy)),
		got: (json: IDataObject): boolean => !('created' in json),
		created: (json: IDataObject): boolean => 'created' in json,
	};
	const upstream = (origin: keyof typeof origins): Trace => {
		const accepts = (ref: ResourceRef, { json }: INodeExecutionData): boolean =>
			inQueue(ref) && origins[origin](json);
		const lineage = step.once(
			`lineage ${origin} ${queue}`,
			() => new Lineage(data.resultData.runData, accepts),
		);
		return lineage.trace(step.items[index], step.context.getExecuteData().source?.main?.[0], index);
	};
	// What a worker has only looked up on the way is not the work that it means to close.
	const closing = CLOSING.includes(step.parameter('operation', index));
	for (const origin of closing ? (['taken', 'got'] as const) : (['got'] as const)) {
		const trace = upstream(origin);
		if (trace.found.length > 0) return trace;
	}

	// A tool's input comes from the model, and a sub-workflow may be handed only the value.
	const held = step.once(`held ${queue}`, () =>
		[data, ...callers].map((each) => heldIn(each).filter(inQueue)).find((refs) => refs.length > 0),
	);
	// What Create has added is the current resource only in a workflow that works on no other.
	return held ? { found: held, merged: false } : upstream('created');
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
