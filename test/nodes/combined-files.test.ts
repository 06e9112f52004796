import { chain, noOp, queueAction, type WorkflowNode } from '../support/workflow';

import { engine, queueWith } from './setup';

const combined = (...nodes: WorkflowNode[]) =>
	chain([noOp({ name: 'input' }), ...nodes], { binaryMode: 'combined' });
const gone = { id: 'filesystem-v2:gone', data: 'filesystem-v2', mimeType: 'text/plain' };

describe('with combined binary data', () => {
	it('stores a file that n8n keeps in memory', async () => {
		const { name, queue } = await queueWith([]);
		const items = [{ json: {}, binary: { scan: { data: btoa('42'), mimeType: 'text/plain' } } }];
		const { json } = await engine.run(combined(queueAction('create', { queue: name })), { items });
		expect(await queue.files(json()[0].id as string)).toMatchObject([{ key: 'scan', size: 2 }]);
	});

	it('refuses an item whose file n8n no longer has, and stores nothing', async () => {
		const { name, queue } = await queueWith([]);
		const input = [{ n: 1 }, { _files: { scan: gone } }];
		const { error } = await engine.run(combined(queueAction('create', { queue: name })), { input });
		expect(error?.message).toMatch(/cannot read the item's file "scan".*\[item 1]/);
		expect((await queue.counts()).total).toBe(0);
	});

	it('passes the files on through Not Found', async () => {
		const { getNext } = await queueWith([]);
		const input = [{ _files: { scan: gone } }];
		const { items } = await engine.run(combined(getNext()), { input });
		expect(items('getNext', 1)).toMatchObject([{ binary: { scan: gone } }]);
	});
});
