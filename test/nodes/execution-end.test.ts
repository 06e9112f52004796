import { node, queueAction, stopAndError } from '../support/workflow';

import { engine, queueWith } from './setup';

describe('when the execution ends', () => {
	const broken = node('sort', 1, {}, { name: 'Broken' });

	it('a Stop and Error message that says "canceled" is still a business decision', async () => {
		const { getNext, stored } = await queueWith([{}]);
		await engine.run([getNext(), stopAndError('The order was canceled')]);
		expect(await stored()).toMatchObject([{ status: 'failed', reason: 'The order was canceled' }]);
	});

	it('a failure spends an attempt, names the node and keeps a saved checkpoint', async () => {
		const { getNext, stored } = await queueWith([{}]);
		const save = queueAction('modify', { valueFrom: 'json', value: '{"step":2}' });
		await engine.run([getNext(), save, broken]);
		expect(await stored()).toMatchObject([
			{
				status: 'new',
				attempt: 2,
				value: { step: 2 },
				reason: expect.stringContaining('"Broken"'),
			},
		]);
	});

	it('an editor test costs nothing, and says so', async () => {
		const { getNext, stored } = await queueWith([{}]);
		const { run } = await engine.run([getNext(), stopAndError('No')], { mode: 'manual' });
		expect(run.data.resultData.runData.getNext[0].hints?.[0].message).toContain('test run');
		expect(await stored()).toMatchObject([{ status: 'new', attemptsLeft: 3 }]);
		expect(await engine.client.listRuns()).toEqual([]);
	});
});
