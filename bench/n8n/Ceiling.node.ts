import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type {
	IDataObject,
	INodeType,
	INodeTypeDescription,
	IRun,
	ITriggerFunctions,
	ITriggerResponse,
} from 'n8n-workflow';
import { benchLine } from './line';

export type Command = { emit: number; parallel: number; json: IDataObject } | { heap: true };

/** A trigger that only emits: no trigger can start n8n's workflows faster. */
export class Ceiling implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'Ceiling',
		name: 'ceiling',
		group: ['trigger'],
		version: 1,
		description: 'Emits when the benchmark says so',
		defaults: { name: 'Ceiling' },
		inputs: [],
		outputs: ['main'],
		properties: [],
	};

	async trigger(this: ITriggerFunctions): Promise<ITriggerResponse> {
		const { socket, commands } = benchLine();
		commands.on('line', (text) => {
			const command = JSON.parse(text) as Command;
			if ('heap' in command) {
				setFlagsFromString('--expose-gc');
				(runInNewContext('gc') as () => void)();
				socket.write(`heap ${process.memoryUsage().heapUsed}\n`);
				return;
			}
			let left = command.emit;
			const slot = async (): Promise<void> => {
				while (left-- > 0) {
					const done = this.helpers.createDeferredPromise<IRun>();
					this.emit([[{ json: command.json }]], undefined, done);
					await done.promise;
				}
			};
			for (let index = 0; index < command.parallel; index++) void slot();
		});
		return {};
	}
}
