import {
	NodeConnectionTypes,
	type IExecuteFunctions,
	type INodeExecutionData,
	type INodeType,
	type INodeTypeDescription,
	type ITriggerFunctions,
	type ITriggerResponse,
} from 'n8n-workflow';
import { testRedis } from '../shared/credential-test';
import { followExecutions } from '../shared/n8n/follow';
import { queueLocatorMethods } from '../shared/queue-locator';
import { activateTrigger } from './activation';
import { beginExecution } from './begin';
import { properties } from './fields';

followExecutions();

export class ResourceQueueTrigger implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'Resource Queue Trigger',
		name: 'resourceQueueTrigger',
		icon: {
			light: 'file:../../icons/resource-queue.svg',
			dark: 'file:../../icons/resource-queue.dark.svg',
		},
		group: ['trigger'],
		version: 1,
		subtitle: '={{ $parameter.mode === "time" ? "on time alone" : $parameter.queue }}',
		// The nodes panel lists the trigger and the actions as one entry, under this text.
		description: 'Put work in a shared queue, and start workflows on it, with locks and retries',
		defaults: { name: 'Resource Queue Trigger' },
		inputs: [],
		outputs: [NodeConnectionTypes.Main],
		credentials: [{ name: 'resourceQueueRedisApi', required: true, testedBy: 'testRedis' }],
		properties,
	};

	methods = { credentialTest: { testRedis }, ...queueLocatorMethods };

	async trigger(this: ITriggerFunctions): Promise<ITriggerResponse> {
		return { closeFunction: await activateTrigger(this) };
	}

	/** n8n calls this at the start of each execution, in the process that runs it. */
	async execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
		return [await beginExecution(this)];
	}
}
