// Random workflows of n8n's ordinary nodes, around a step that records what it is sent and sometimes fails.
import fc from 'fast-check';
import {
	chain,
	code,
	connect,
	node,
	noOp,
	queueAction,
	type Workflow,
	type WorkflowNode,
} from '../support/workflow';
import {
	aggregate,
	filter,
	ifNode,
	loop,
	Office,
	setTo,
	splitOut,
	switchNode,
} from './support/office';
import { ledger, site } from './support/regular-site';

const SEED = Number(process.env.SEED ?? 20_270_104);
const RUNS = Number(process.env.RUNS ?? 40);
/** Fewer than five, or a workflow that fails them all would look like an outage. */
const NAMES = ['a', 'b', 'c', 'd'];

const name = fc.constantFrom(...NAMES);
const rarely = fc.nat(5).map((n) => n === 5);
const plainStage = fc.record({
	kind: fc.constantFrom(
		'if',
		'filter',
		'switch',
		'merge',
		'sort',
		'lines',
		'regroup',
		'reverse',
		'map',
		'mapWithId',
		'codeFilter',
		'codeEach',
	),
	name,
	executeOnce: fc.nat(11).map((n) => n === 11),
	alwaysOutputData: rarely,
});
const wrapper = fc.constantFrom('none', 'none', 'loop', 'loopOfTwo', 'sub', 'subForEach');
const stages = fc.array(fc.record({ stage: plainStage, wrapper }), { maxLength: 3 });
const plan = fc.record({
	taker: fc.constantFrom('batch', 'batch', 'batch', 'resource', 'getNext'),
	keepsId: fc.boolean(),
	before: stages,
	post: fc.record({
		wrapper,
		onError: fc.constantFrom('stop', 'stop', 'retryOnFail', 'unwired', 'fail', 'tryAgain'),
	}),
	after: stages,
	close: fc.record({ wrapper, aggregated: rarely }),
	bad: fc.subarray(NAMES, { maxLength: 2 }),
	flaky: name,
});
type Plan = typeof plan extends fc.Arbitrary<infer Value> ? Value : never;
type Stage = Plan['before'][number]['stage'];

/** Adds nodes to a workflow, each after the last. */
class Line {
	private static nodes = 0;
	constructor(
		readonly workflow: Workflow,
		public last: WorkflowNode,
		public output = 0,
	) {}

	add(added: WorkflowNode, input = 0) {
		const named = this.workflow.nodes.some(({ id }) => id === added.id)
			? added
			: Object.assign(added, { name: `${added.name} ${++Line.nodes}` });
		connect(this.workflow, this.last, named, { output: this.output, input });
		[this.last, this.output] = [named, 0];
		return this;
	}

	branch(output = 0) {
		return new Line(this.workflow, this.last, output);
	}
}

const DROPPING = ['if', 'filter', 'merge', 'codeFilter'];

function addStage(line: Line, { kind, name, ...settings }: Stage) {
	const [keeps, items] = [`$json.name !== "${name}"`, '$input.all()'];
	const merge = (parameters: object) => node('merge', 3.2, { ...parameters });
	const build = {
		if: () => line.add(ifNode(keeps, settings)),
		filter: () => line.add(filter(keeps, settings)),
		switch() {
			const [joined, other] = [merge({}), line.add(switchNode([keeps, `!(${keeps})`])).branch(1)];
			line.add(joined);
			other.add(joined, 1);
		},
		merge() {
			const [joined, other] = [
				merge({ mode: 'combine', fieldsToMatchString: 'name' }),
				line.add(noOp()).branch(),
			];
			line.add(joined);
			other.add(filter(keeps)).add(setTo('{ name: $json.name, known: true }')).add(joined, 1);
		},
		sort: () =>
			line.add(
				node(
					'sort',
					1,
					{ sortFieldsUi: { sortField: [{ fieldName: 'name', order: 'descending' }] } },
					settings,
				),
			),
		lines: () => line.add(setTo('{ lines: [$json, $json] }', settings)).add(splitOut('lines')),
		regroup: () => line.add(aggregate(settings)).add(splitOut('data')),
		reverse: () =>
			line.add(
				code(
					`return ${items}.map(({ json, pairedItem }) => ({ json, pairedItem })).reverse()`,
					settings,
				),
			),
		map: () =>
			line.add(
				code(`return ${items}.map(({ json }) => ({ name: json.name })).reverse()`, settings),
			),
		mapWithId: () =>
			line.add(code(`return ${items}.map(({ json }) => ({ ...json })).reverse()`, settings)),
		codeFilter: () =>
			line.add(
				code(
					`return ${items}.map(({ json }) => ({ ...json })).filter((json) => json.name !== "${name}")`,
					settings,
				),
			),
		codeEach: () =>
			line.add(
				node(
					'code',
					2,
					{ mode: 'runOnceForEachItem', jsCode: 'return { name: $json.name ?? null }' },
					settings,
				),
			),
	};
	build[kind]();
}

async function wrap(office: Office, line: Line, kind: string, body: (line: Line) => unknown) {
	if (kind === 'none') return void body(line);
	if (kind.startsWith('loop')) {
		const over = line.add(loop(kind === 'loop' ? 1 : 2)).last;
		const inner = line.branch(1);
		body(inner);
		return void inner.add(over);
	}
	const build = (start: WorkflowNode) => {
		const inner = new Line(chain([start]), start);
		body(inner);
		return inner.workflow;
	};
	line.add((await office.sub(build, { mode: kind === 'sub' ? 'once' : 'each' })).call);
}

function addPost(office: Office, line: Line, onError: string) {
	const settings = { stop: {}, retryOnFail: { retryOnFail: true, waitBetweenTries: 1 } }[onError];
	line.add(office.book.post(settings ?? { onError: 'continueErrorOutput' }));
	if (onError === 'fail' || onError === 'tryAgain')
		line.branch(1).add(queueAction('fail', { retry: onError === 'tryAgain' }));
}

async function publish(office: Office, { taker, keepsId, before, post, after, close }: Plan) {
	const trigger = office.trigger({ mode: taker === 'getNext' ? 'signal' : taker });
	const line = new Line(chain([trigger]), trigger);
	if (taker === 'getNext')
		line.add(queueAction('getNext', { queue: office.name, options: { count: 3 } }));
	line.add(setTo(`{ name: $json.value.name${keepsId ? ', id: $json.id' : ''} }`));
	for (const each of before)
		await wrap(office, line, each.wrapper, (inner) => addStage(inner, each.stage));
	await wrap(office, line, post.wrapper, (inner) => addPost(office, inner, post.onError));
	for (const each of after)
		await wrap(office, line, each.wrapper, (inner) => addStage(inner, each.stage));
	if (close.aggregated) line.add(aggregate());
	await wrap(office, line, close.wrapper, (inner) => inner.add(queueAction('complete')));
	return office.publish(line.workflow);
}

/** Whether the workflow itself can keep this invoice's item from Complete. */
function canBeDropped({ before, post, after }: Plan, invoice: string) {
	const all = [...before, ...after];
	const dropsOthers = ({ stage, wrapper }: (typeof all)[number]) =>
		stage.executeOnce || (wrapper.startsWith('loop') && DROPPING.includes(stage.kind));
	// A pass of Loop Over Items that sends nothing back ends the loop, and a sub-workflow returns
	// only what its last node gave.
	const errorsDrop =
		post.wrapper !== 'none' && ['unwired', 'fail', 'tryAgain'].includes(post.onError);
	const isNamed = all.some(({ stage }) => DROPPING.includes(stage.kind) && stage.name === invoice);
	return { isNamed, withOthers: errorsDrop || all.some(dropsOthers) };
}

test(
	'a resource is Completed only if its own item passed the step, and Failed only for a reason of its own',
	async () => {
		const [seen, violations] = [new Set<string>(), [] as string[]];
		for (const each of fc.sample(plan, { seed: SEED, numRuns: RUNS })) {
			const office = await Office.open(site, ledger, NAMES);
			const { book } = office;
			const isFirstCall = (invoice: string) =>
				book.calls.indexOf(invoice) === book.calls.lastIndexOf(invoice);
			book.accepts = (invoice) =>
				!each.bad.includes(invoice) && !(invoice === each.flaky && isFirstCall(invoice));
			const workflowId = await publish(office, each);
			const untrue = (await office.finished()).filter(
				({ status, value: { name: invoice }, reason }) => {
					seen.add(status);
					if (status === 'completed') return !book.posted.includes(invoice);
					const wasRefused =
						book.calls.includes(invoice) &&
						(each.bad.includes(invoice) ||
							(invoice === each.flaky && each.post.onError === 'fail'));
					const { isNamed, withOthers } = canBeDropped(each, invoice);
					return (
						!wasRefused &&
						!isNamed &&
						!(withOthers && /stopped at the node|without closing it/.test(reason!))
					);
				},
			);
			if (untrue.length > 0)
				violations.push(
					JSON.stringify([
						untrue.map(({ value, status, reason }) => [value.name, status, reason]),
						each,
					]),
				);
			await site.n8n.deactivate(workflowId);
		}
		expect(violations).toEqual([]);
		expect([...seen].sort()).toEqual(['completed', 'failed']);
	},
	60_000 + RUNS * 10_000,
);
