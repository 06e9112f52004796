import type { Icon, ICredentialType, INodeProperties } from 'n8n-workflow';

export class ResourceQueueConsoleApi implements ICredentialType {
	name = 'resourceQueueConsoleApi';

	displayName = 'Resource Queue Console API';

	documentationUrl = 'https://www.npmjs.com/package/n8n-nodes-resource-queue';

	icon: Icon = {
		light: 'file:../icons/resource-queue.svg',
		dark: 'file:../icons/resource-queue.dark.svg',
	};

	properties: INodeProperties[] = [
		{
			displayName: 'Admin Password',
			name: 'password',
			type: 'string',
			typeOptions: { password: true },
			default: '',
			required: true,
			description:
				'Choose a long one. Whoever has it can change every queue, and can issue keys for other people and systems. Changing it signs everyone out.',
		},
	];
}
