import { randomUUID } from 'node:crypto';
import type { Queue } from '../../../lib';
import { outputOf } from '../../support/n8n';
import { chain, node, queueAction, queueByName, webhook } from '../../support/workflow';
import { Office } from '../support/office';
import { MODES, type World } from './world';

const COMBINED = { binaryMode: 'combined' };
const scan = {
	key: 'scan',
	fileName: 'März.txt',
	mimeType: 'text/plain',
	data: Buffer.from('Sum: 42'),
};

async function only(queue: Queue) {
	const [{ id, value }] = (await queue.peek()).resources;
	const files = await queue.files(id);
	return { value, files: files.map((file) => [file.key, file.fileName, String(file.data)]) };
}

export function describeCombinedFiles(world: World) {
	describe.each(MODES)('with combined binary data in %s mode', (mode) => {
		const open = (resources: object[] = []) =>
			Office.open(world[mode], world.ledger, []).then(async (office) => {
				await office.queue.create(resources);
				return office;
			});
		const stored = [['scan', 'März.txt', 'Sum: 42']];

		async function upload(nodes) {
			const [path, body] = [randomUUID(), new FormData()];
			body.set('scan', new Blob([scan.data], { type: scan.mimeType }), scan.fileName);
			await world[mode].publish([webhook(path), ...nodes], COMBINED);
			const reply = await world[mode].n8n.callWebhook(path, { method: 'POST', body });
			expect(reply.status).toBe(200);
		}

		test('Create stores the files, and keeps their addresses out of the value', async () => {
			const [office, without] = [await open(), await open()];
			await upload([queueAction('create', { queue: office.name })]);
			await upload([queueAction('create', { queue: without.name, options: { files: false } })]);
			const { value, files } = await only(office.queue);
			expect(files).toEqual(stored);
			expect(value).not.toHaveProperty('_files');
			expect((await only(without.queue)).files).toEqual([]);
		});

		test('a file in a field of its own travels too, and a mere listing is no file', async () => {
			const office = await open();
			const listing = { id: 'drive:1', mimeType: 'text/plain' };
			const assignments = [
				{ name: 'scan', type: 'binary', value: '_files.scan' },
				{ name: 'listing', type: 'object', value: JSON.stringify(listing) },
			];
			await upload([
				node('set', 3.4, { assignments: { assignments } }),
				queueAction('create', { queue: office.name }),
			]);
			const { value, files } = await only(office.queue);
			expect(files).toEqual(stored);
			expect(value).toMatchObject({ scan: { fileName: scan.fileName }, listing });
			expect(value).not.toHaveProperty('scan.id');
		});

		test.each(['the trigger', 'getNext', 'getByCondition'])(
			'the files that %s outputs can be read, and pass Modify into a hand-off',
			async (getter) => {
				const [office, next] = [await open([{ value: { n: 1 }, files: [scan] }]), await open()];
				const path = randomUUID();
				const get =
					getter === 'the trigger'
						? [office.trigger()]
						: [webhook(path), queueAction(getter, { queue: office.name })];
				const handOff = {
					queues: [{ queue: queueByName(next.name), valueFrom: 'field', valueField: 'value' }],
				};
				const id = await office.publish(
					chain(
						[
							...get,
							queueAction('modify', { valueFrom: 'item' }),
							queueAction('complete', { options: { handOff } }),
							node('extractFromFile', 1, { operation: 'text', binaryPropertyName: '_files.scan' }),
						],
						COMBINED,
					),
				);
				const { n8n } = world[mode];
				if (get.length > 1) await n8n.callWebhook(path, { json: {} });
				const execution = await n8n.getExecution((await n8n.waitForExecutions(id, 1))[0].id);
				expect(outputOf(execution, 'extractFromFile')).toMatchObject([{ data: 'Sum: 42' }]);
				expect(await only(next.queue)).toEqual({ value: { n: 1 }, files: stored });
			},
		);
	});
}
