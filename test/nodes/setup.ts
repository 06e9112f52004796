// Each file that imports this gets an engine of its own.
import type { INodeType } from 'n8n-workflow';
import type { NewResource } from '../../lib';
import { startEngine, type Engine } from '../support/engine';
import { node, queueAction } from '../support/workflow';

/** Like many community nodes, it does not say which input each output comes from. */
const unpaired = {
	description: {
		name: 'unpaired',
		version: 1,
		inputs: ['main'],
		outputs: ['main'],
		properties: [],
	},
	execute: async () => [[{ json: { n: 1 } }, { json: { n: 2 } }, { json: { n: 3 } }]],
} as unknown as INodeType;

export let engine: Engine;
beforeAll(async () => {
	engine = await startEngine({ unpaired });
});
afterAll(() => engine.stop());

export async function queueWith(resources: Array<Partial<NewResource>>, settings = {}) {
	const queue = await engine.newQueue(settings);
	const created = await queue.create(resources.map((each, n) => ({ value: { n }, ...each })));
	const ids = created.map(({ id }) => id);
	return {
		queue,
		ids,
		name: queue.name,
		stored: () => Promise.all(ids.map((id) => queue.peekById(id))),
		getNext: (options = {}, settings = {}) =>
			queueAction('getNext', { queue: queue.name, options }, settings),
		byId: (operation: string, parameters = {}) =>
			queueAction(operation, {
				queue: queue.name,
				select: 'id',
				resourceId: ids[0],
				...parameters,
			}),
	};
}

export const replaceWith = (json: string, name = 'replace') =>
	node('set', 3.4, { mode: 'raw', jsonOutput: `={{ ${json} }}` }, { name });
export const where = (...conditions: object[]) => ({ filters: { conditions } });
