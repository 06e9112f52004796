import { chain, connect, node, noOp, queueAction } from '../support/workflow';
import { engine, queueWith, replaceWith } from './setup';

const review = (parameters = {}, settings = {}) =>
	queueAction('requestReview', parameters, { name: 'review', ...settings });
const decide = (queue: string, id: string, more = {}) =>
	engine.client
		.asPerson('Ann')
		.queue(queue)
		.review(id, { decision: 'approved', ...more });

it('sends once for all the items of a resource, and gives back the resource as approved', async () => {
	const value = { amount: 30_000, lines: [1, 2, 3] };
	const files = [{ fileName: 'scan.txt', data: Buffer.from('25,000') }];
	const { getNext, name, ids, stored } = await queueWith([{ value, files }]);
	const nodes = [
		getNext(),
		node('splitOut', 1, { fieldToSplitOut: 'value.lines' }),
		replaceWith('{ amount: 30000 }'),
		review({ note: '=Check {{ $json.amount }}', assignee: 'Ann', options: { simplify: true } }),
	];
	const first = await engine.run(nodes);
	expect([first.json('review'), first.json('review', 1)]).toMatchObject([
		[],
		[{ approved: false, review: { note: 'Check 30000', assignee: 'Ann', decision: null } }],
	]);
	expect(await stored()).toMatchObject([{ status: 'inProgress', attemptsLeft: 3, takenBy: null }]);

	await decide(name, ids[0], { value: { ...value, amount: 25_000 } });
	const second = await engine.run([...nodes, replaceWith('{}', 'post'), queueAction('complete')]);
	expect(second.items('review')).toMatchObject([
		{
			json: { approved: true, value: { amount: 25_000 }, review: { by: 'Ann' } },
			binary: { data: { fileName: 'scan.txt' } },
		},
	]);
	expect(second.json('review')[0]).not.toHaveProperty('amount');
	expect(await stored()).toMatchObject([{ status: 'completed' }]);
});

it('a Modify before it does not undo the correction', async () => {
	const { getNext, name, ids } = await queueWith([{}]);
	const save = queueAction('modify', { valueFrom: 'item' });
	const nodes = [getNext(), replaceWith('{ amount: 30000 }'), save, review()];
	await engine.run(nodes);
	await decide(name, ids[0], { value: { amount: 25_000 } });
	expect((await engine.run(nodes)).json('review')).toMatchObject([{ value: { amount: 25_000 } }]);
});

it('nor where an expression gives the step name', async () => {
	const { getNext, name, ids } = await queueWith([{}]);
	const save = queueAction('modify', { valueFrom: 'item' });
	const ask = review({ options: { stepName: "={{ 'Man' + 'ager' }}" } });
	const nodes = [getNext(), replaceWith('{ amount: 30000 }'), save, ask];
	await engine.run(nodes);
	await decide(name, ids[0], { value: { amount: 25_000 } });
	expect((await engine.run(nodes)).json('review')).toMatchObject([{ value: { amount: 25_000 } }]);
});

it('in a loop, a Modify behind it stores its value though the correction went around it', async () => {
	const { getNext, name, ids, stored } = await queueWith([{ value: { amount: 30_000 } }]);
	const route = {
		mode: 'expression',
		numberOutputs: 2,
		output: '={{ +($json.value.amount > 99) }}',
	};
	const [next, isLarge, ask] = [getNext(), node('switch', 3.2, route), review()];
	const [post, done] = [replaceWith('{ posted: true }'), queueAction('complete')];
	const save = queueAction('modify', { valueFrom: 'item', merge: true });
	const workflow = chain([noOp(), next, isLarge, post, save, done, next]);
	connect(workflow, isLarge, ask, { output: 1 });
	connect(workflow, ask, post);
	await engine.run(workflow);
	await decide(name, ids[0], { value: { amount: 30 } });
	await engine.run(workflow);
	expect(await stored()).toMatchObject([
		{ status: 'completed', value: { amount: 30, posted: true } },
	]);
});

it('each node needs its own approval, which outlasts a new name', async () => {
	const { getNext, name, ids } = await queueWith([{}]);
	const [clerk, boss] = [review({}, { name: 'clerk' }), review({}, { name: 'boss' })];
	await engine.run([getNext(), clerk, boss]);
	await decide(name, ids[0]);
	const run = await engine.run([getNext(), { ...clerk, name: 'renamed' }, boss]);
	expect([run.json('renamed'), run.json('boss', 1)]).toMatchObject([
		[{ approved: true }],
		[{ approved: false }],
	]);
});

it('asks about the work in hand, and not what was looked up on the way', async () => {
	const [invoices, suppliers] = [await queueWith([{}]), await queueWith([{}])];
	const lookUp = (name: string) => ({ ...suppliers.byId('getById'), name });
	const nodes = [invoices.getNext(), lookUp('before'), review(), lookUp('after')];
	expect((await engine.run(nodes)).json('review', 1)).toMatchObject([{ id: invoices.ids[0] }]);
	await decide(invoices.name, invoices.ids[0]);
	await engine.run([...nodes, queueAction('complete')]);
	expect([await invoices.stored(), await suppliers.stored()]).toMatchObject([
		[{ status: 'completed' }],
		[{ status: 'inProgress' }],
	]);
});

it('nodes with one step name share an approval', async () => {
	const { getNext, name, ids } = await queueWith([{}]);
	const options = { stepName: 'Manager' };
	await engine.run([getNext(), review({ options })]);
	await decide(name, ids[0]);
	expect((await engine.run([getNext(), review({ options })])).json()).toHaveLength(1);
});

it('sorts the resources that were merged into one item', async () => {
	const { getNext, name, ids } = await queueWith([{}, {}]);
	const asking = review();
	await engine.run([getNext(), asking]);
	await decide(name, ids[0]);
	const aggregate = node('aggregate', 1, { aggregate: 'aggregateAllItemData' });
	const run = await engine.run([getNext({ count: 2 }), aggregate, asking]);
	expect([run.json('review'), run.json('review', 1)]).toMatchObject(ids.map((id) => [{ id }]));
});

it.each([
	['continueRegularOutput', 1],
	['continueErrorOutput', 2],
])('an error never leaves by Approved, with %s', async (onError, output) => {
	const asking = review({}, { onError });
	const run = await engine.run([asking]);
	expect([run.json('review'), run.json('review', output)]).toMatchObject([
		[],
		[{ error: expect.stringContaining('no current resource') }],
	]);
});
