// What an encryption key costs in n8n. A second namespace without a key shows what is noise.
import { queueAction } from '../../test/support/workflow';
import { alternate } from '../measure';
import { connect } from '../product';
import { figure, row, table } from '../report';
import { ENCRYPTED } from '../workloads';
import { itemsBody, timedWebhook } from './action';
import type { Rig } from './rig';
import { drain, watched } from './trigger';

const ITEMS = 5000;
type Trial = () => Promise<number>;

async function creating(rig: Rig): Promise<Trial> {
	const queue = 'Added';
	await rig.client.createQueue(queue);
	const hook = await timedWebhook(rig, [queueAction('create', { queue })]);
	const body = itemsBody(ITEMS, 200);
	let calls = 0;
	return async () => {
		const time = await hook.call(body);
		await rig.n8n.waitForExecutions(hook.id, ++calls);
		return (ITEMS * 1000) / time;
	};
}

async function triggering(rig: Rig, name: string, settings: object, count: number): Promise<Trial> {
	await watched(rig, name, settings);
	return () => drain(rig, name, count);
}

const CASES: Record<string, (rig: Rig) => Promise<Trial>> = {
	'Create, 5,000 items at once': creating,
	'One run per resource': (rig) => triggering(rig, 'Single', {}, 200),
	'Batches of 100': (rig) => triggering(rig, 'Batches', { mode: 'batch', batchSize: 100 }, 12_000),
};

async function inNamespace(
	rig: Rig,
	settings: { namespace: string; encryptionKey?: string },
): Promise<Rig> {
	const encrypts = settings.encryptionKey !== undefined;
	const credential = await rig.n8n.createRedisCredential(rig.server, { ...settings, encrypts });
	const client = await connect({ url: rig.server.url, ...settings });
	return { ...rig, client, publish: (nodes) => rig.publish(nodes, credential) };
}

export async function benchEncryptionInN8n(rig: Rig): Promise<void> {
	const rigs = await Promise.all(
		[ENCRYPTED, { namespace: 'plain' }, { namespace: 'again' }].map((each) =>
			inNamespace(rig, each),
		),
	);
	table('n8n with an encryption key, items per second', [
		'Work',
		'With',
		'Without',
		'Ratio',
		'Without, run twice',
	]);
	try {
		for (const [label, prepare] of Object.entries(CASES)) {
			const [keyed, plain, again] = await alternate(...(await Promise.all(rigs.map(prepare))));
			const [cost, noise] = [keyed, again].map((rate) => `${(rate / plain).toFixed(2)}x`);
			row(label, figure(keyed), figure(plain), cost, noise);
		}
	} finally {
		await Promise.all(rigs.map(({ client }) => client.close()));
	}
}
