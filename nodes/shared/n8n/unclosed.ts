// Says where the items of the resources that a successful execution left open have stopped.
import type { INodeExecutionData, IRunExecutionData, Workflow } from 'n8n-workflow';
import type { EndRunInput } from '../../../lib';
import { messageOf } from '../../../lib/model/errors';
import { graphOf, nodesAfter, splitsResource } from './closers';
import { lineageOf } from './lineage';
import { heldBy, type RememberedRun } from './memory';

type Unclosed = NonNullable<EndRunInput['unclosed']>;

const ADVICE = 'Connect that way to Complete or Fail.';
const SPLIT_ADVICE = `${ADVICE} For a list that may be empty, let Split take its children from the list field.`;

export const NOT_CLOSED: Unclosed = {
	reason: 'The workflow ended, and its item had not reached Complete.',
};

/** Whether only a Complete node completes what the trigger handed to this run. */
export const needsComplete = ({ trigger }: RememberedRun): boolean =>
	trigger?.completion === 'never' || (trigger?.completion === 'auto' && trigger.closers.length > 0);

interface LastSeen {
	node: string;
	output: number;
	item: INodeExecutionData;
}

function findLastSeen(
	data: IRunExecutionData,
	workflow: Workflow,
	nodes: string[],
): Map<string, LastSeen> {
	const lineage = lineageOf(data, workflow);
	const tasks = nodes
		.flatMap((node) =>
			(data.resultData.runData[node] ?? []).map((task, run) => ({ node, task, run })),
		)
		.sort(
			(a, b) =>
				a.task.startTime - b.task.startTime || a.task.executionIndex - b.task.executionIndex,
		);
	const lastSeen = new Map<string, LastSeen>();
	for (const { node, task, run } of tasks) {
		task.data?.main?.forEach((items, output) => {
			const source = { previousNode: node, previousNodeRun: run, previousNodeOutput: output };
			const byOrigin = new Map(
				items?.map((item, index) => [lineage.originAt({ source, item: index }), item]),
			);
			for (const [{ layers }, item] of byOrigin)
				for (const { resources } of layers)
					for (const { id } of resources) lastSeen.set(id, { node, output, item });
		});
	}
	return lastSeen;
}

export function explainUnclosed(
	data: IRunExecutionData,
	workflow: Workflow,
	run: RememberedRun,
): Unclosed {
	const open = heldBy(run).filter((hold) => 'taken' in hold && hold.taken === 'trigger');
	if (open.length === 0) return NOT_CLOSED;
	// A side branch, such as one that only logs, is not where the work stopped.
	const closers = run.trigger?.closers.filter((name) => workflow.nodes[name]) ?? [];
	const way = new Set(
		closers.length > 0
			? closers.flatMap((name) => [name, ...workflow.getParentNodes(name)])
			: Object.keys(workflow.nodes),
	);
	const lastSeen = findLastSeen(data, workflow, [...way]);
	const graph = graphOf(workflow);
	const onlySplits =
		closers.length > 0 && closers.every((name) => splitsResource(workflow.nodes[name]));
	const [goal, usualAdvice] = onlySplits ? ['Split', SPLIT_ADVICE] : ['Complete', ADVICE];

	const explain = ({ node, output, item }: LastSeen): Unclosed => {
		const next = nodesAfter(graph, node, output).find((name) => way.has(name));
		if (!next && item.json.error)
			return { reason: `${messageOf(item.json.error)} (in node "${node}")`, retry: true };
		const advice =
			next && workflow.nodes[next].executeOnce ? 'That node is set to Execute Once.' : usualAdvice;
		return {
			reason: `Its item stopped at the node "${next ?? node}", and never reached ${goal}. ${advice}`,
		};
	};
	const byId = open.flatMap(({ id }) =>
		lastSeen.has(id) ? [[id, explain(lastSeen.get(id)!)]] : [],
	);
	return { ...NOT_CLOSED, byId: Object.fromEntries(byId) };
}
