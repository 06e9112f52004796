import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type { Client } from '../lib';

const built = resolve(process.env.RESOURCE_QUEUE_BUILD_DIR ?? 'dist');

/** The path of a file in the built package. The benchmark times what users install. */
export const builtFile = (path: string): string => resolve(built, path);

export const loadBuilt = <Module>(path: string): Module =>
	createRequire(__filename)(builtFile(path)) as Module;

export const { connect } = loadBuilt<typeof import('../lib')>('lib');
export const { activate } =
	loadBuilt<typeof import('../lib/launch/activate')>('lib/launch/activate');

/** Has a trigger listen for the ends of a queue's resources. Its n8n is down, so the events only wait. */
export async function listenIdly(client: Client, queue: string): Promise<void> {
	const trigger = await activate(client, {
		workflow: { type: 'workflow', name: 'Alerts' },
		label: '',
		site: '',
		settings: { mode: 'event', events: ['completed', 'failed'], queues: [queue] },
		start: async () => undefined,
		onError: console.error,
	});
	await trigger.close();
}
