import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { n8nModules } from '../../../scripts/lib/paths';
import { waitFor } from '../../support/wait';
import { chain, noOp, queueAction, webhook } from '../../support/workflow';
import { Office, patiently } from '../support/office';
import type { World } from './world';

export const hasEngine2 = existsSync(join(n8nModules, 'n8n/dist/modules/engine-v2'));
const ENGINE_2 = { engineType: 'v2' };

export function describeEngine2(world: World) {
	(hasEngine2 ? describe : describe.skip)('on Engine 2.0', () => {
		test('what needs a run is refused in words before one starts, and the rest works', async () => {
			const { client, n8n } = world.regular;
			const office = await Office.open(world.regular, world.ledger, ['a']);
			const answers = await Office.open(world.regular, world.ledger, []);
			const [path, queue] = [randomUUID(), office.name];
			const nodes = [
				webhook(path, { responseMode: 'onReceived' }),
				queueAction('count', { queue }),
				queueAction('getMany', { queue }),
				queueAction('getNext', { queue }, { continueOnFail: true }),
				queueAction('create', { queue: answers.name }),
			];
			const workflowId = await office.publish(chain(nodes, ENGINE_2));
			await n8n.callWebhook(path, { json: {} });
			const { value } = await waitFor(async () => (await answers.all())[0], patiently);
			expect(value).toEqual({ error: expect.stringContaining('Engine 2.0') });
			expect(await office.statuses()).toBe('new');
			expect((await client.listRuns()).map(({ actor }) => actor.workflowId)).not.toContain(
				workflowId,
			);
		});

		test('the trigger cannot be published', async () => {
			const office = await Office.open(world.regular, world.ledger, []);
			await expect(office.publish(chain([office.trigger(), noOp()], ENGINE_2))).rejects.toThrow(
				'Engine 2.0',
			);
		});
	});
}
