import {
	NodeConnectionTypes,
	type IExecuteFunctions,
	type INodeExecutionData,
	type INodeType,
	type INodeTypeDescription,
} from 'n8n-workflow';
import { testRedis } from '../shared/credential-test';
import { followExecutions } from '../shared/n8n/follow';
import { queueLocatorMethods } from '../shared/queue-locator';
import { outputs, properties, route } from './router';

followExecutions();

export class ResourceQueue implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'Resource Queue',
		name: 'resourceQueue',
		icon: {
			light: 'file:../../icons/resource-queue.svg',
			dark: 'file:../../icons/resource-queue.dark.svg',
		},
		group: ['transform'],
		version: 1,
		subtitle:
			'={{ $parameter.operation + ": " + ($parameter.queue || $parameter.name || $parameter.resource) }}',
		description: 'Put work in a shared queue, and take it with locks, priorities and retries',
		defaults: { name: 'Resource Queue' },
		usableAsTool: true,
		inputs: [NodeConnectionTypes.Main],
		outputs,
		credentials: [{ name: 'resourceQueueRedisApi', required: true, testedBy: 'testRedis' }],
		properties,
	};

	methods = { credentialTest: { testRedis }, ...queueLocatorMethods };

	async execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
		return route(this);
	}
}
