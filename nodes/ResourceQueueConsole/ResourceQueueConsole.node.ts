import {
	NodeConnectionTypes,
	type INodeType,
	type INodeTypeDescription,
	type IWebhookFunctions,
	type IWebhookResponseData,
} from 'n8n-workflow';
import { testRedis } from '../shared/credential-test';
import { announceNowAndThen, webhookMethods } from './address';
import { answerRequest } from './answer';
import { testPassword } from './password-test';
import { webhooks } from './webhooks';

export class ResourceQueueConsole implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'Resource Queue Console',
		name: 'resourceQueueConsole',
		icon: {
			light: 'file:../../icons/resource-queue.svg',
			dark: 'file:../../icons/resource-queue.dark.svg',
		},
		group: ['trigger'],
		version: 1,
		subtitle: '={{ "/" + $parameter.path }}',
		description: 'Serve a web page and an HTTP API to see, repair and load the queues',
		eventTriggerDescription: 'Publish the workflow, then open the Production URL',
		activationMessage: 'You can now open the console at its Production URL.',
		defaults: { name: 'Resource Queue Console' },
		inputs: [],
		outputs: [NodeConnectionTypes.Main],
		credentials: [
			{
				name: 'resourceQueueRedisApi',
				displayName: 'Redis',
				required: true,
				testedBy: 'testRedis',
			},
			{
				name: 'resourceQueueConsoleApi',
				displayName: 'Admin Password',
				required: true,
				testedBy: 'testPassword',
			},
		],
		webhooks,
		properties: [
			{
				displayName:
					'Publish this workflow, open the Production URL (under Webhook URLs, above) and sign in with the admin password. The console starts no executions, so nothing needs to follow this node.',
				name: 'notice',
				type: 'notice',
				default: '',
			},
			{
				displayName: 'Path',
				name: 'path',
				type: 'string',
				default: 'resource-queue',
				required: true,
				noDataExpression: true,
				placeholder: 'e.g. resource-queue',
				description: "The end of the console's address. The API is below it, at /api.",
			},
			{
				// With this n8n leaves the body unread, so that none is read before its sender is known.
				displayName: 'Options',
				name: 'options',
				type: 'hidden',
				default: { binaryData: true },
			},
		],
	};

	methods = { credentialTest: { testRedis, testPassword } };

	webhookMethods = webhookMethods;

	async webhook(this: IWebhookFunctions): Promise<IWebhookResponseData> {
		announceNowAndThen(this);
		await answerRequest(this);
		// With no workflow data, n8n starts no execution.
		return { noWebhookResponse: true };
	}
}
