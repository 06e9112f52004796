import type { Icon, ICredentialType, INodeProperties } from 'n8n-workflow';

export class ResourceQueueRedisApi implements ICredentialType {
	name = 'resourceQueueRedisApi';

	displayName = 'Resource Queue Redis API';

	documentationUrl = 'https://www.npmjs.com/package/n8n-nodes-resource-queue';

	icon: Icon = {
		light: 'file:../icons/resource-queue.svg',
		dark: 'file:../icons/resource-queue.dark.svg',
	};

	properties: INodeProperties[] = [
		{
			displayName: 'Connect With',
			name: 'connection',
			type: 'options',
			default: 'host',
			options: [
				{ name: 'Host and Port', value: 'host' },
				{ name: 'URL', value: 'url' },
				{ name: 'Sentinel', value: 'sentinel' },
				{ name: 'Cluster', value: 'cluster' },
			],
		},
		{
			displayName: 'Host',
			name: 'host',
			type: 'string',
			default: 'localhost',
			description: 'With Docker Compose, this is the name of the Redis service',
			displayOptions: { show: { connection: ['host'] } },
		},
		{
			displayName: 'Port',
			name: 'port',
			type: 'number',
			default: 6379,
			displayOptions: { show: { connection: ['host'] } },
		},
		// eslint-disable-next-line @n8n/community-nodes/credential-unnecessary-password -- a URL can hold a password
		{
			displayName: 'URL',
			name: 'url',
			type: 'string',
			typeOptions: { password: true },
			default: '',
			placeholder: 'e.g. redis://user:password@localhost:6379/0',
			description: 'Starts with redis://, or with rediss:// for TLS',
			displayOptions: { show: { connection: ['url'] } },
		},
		{
			displayName: 'Sentinels',
			name: 'sentinelHosts',
			type: 'string',
			default: '',
			placeholder: 'e.g. sentinel-1:26379, sentinel-2:26379',
			displayOptions: { show: { connection: ['sentinel'] } },
		},
		{
			displayName: 'Master Name',
			name: 'sentinelName',
			type: 'string',
			default: 'mymaster',
			displayOptions: { show: { connection: ['sentinel'] } },
		},
		{
			displayName: 'Sentinel User',
			name: 'sentinelUser',
			type: 'string',
			default: '',
			displayOptions: { show: { connection: ['sentinel'] } },
		},
		{
			displayName: 'Sentinel Password',
			name: 'sentinelPassword',
			type: 'string',
			typeOptions: { password: true },
			default: '',
			displayOptions: { show: { connection: ['sentinel'] } },
		},
		{
			displayName: 'Cluster Nodes',
			name: 'clusterHosts',
			type: 'string',
			default: '',
			placeholder: 'e.g. redis-1:6379, redis-2:6379',
			displayOptions: { show: { connection: ['cluster'] } },
		},
		{
			displayName: 'User',
			name: 'user',
			type: 'string',
			default: '',
			description: 'Leave empty if Redis has only a password, or none',
			displayOptions: { hide: { connection: ['url'] } },
		},
		{
			displayName: 'Password',
			name: 'password',
			type: 'string',
			typeOptions: { password: true },
			default: '',
			displayOptions: { hide: { connection: ['url'] } },
		},
		{
			displayName: 'Database Number',
			name: 'database',
			type: 'number',
			default: 0,
			displayOptions: { show: { connection: ['host', 'sentinel'] } },
		},
		{
			displayName: 'TLS',
			name: 'tls',
			type: 'boolean',
			default: false,
			description: 'Whether to encrypt the connection',
		},
		{
			displayName: 'CA Certificate',
			name: 'ca',
			type: 'string',
			typeOptions: { rows: 4 },
			default: '',
			placeholder: 'e.g. -----BEGIN CERTIFICATE-----',
			description: 'Needed only if a private authority signed the certificate of Redis',
			displayOptions: { show: { tls: [true] } },
		},
		{
			displayName: 'Server Name',
			name: 'servername',
			type: 'string',
			default: '',
			description: 'The name in the certificate of Redis, if it differs from the host',
			displayOptions: { show: { tls: [true] } },
		},
		{
			displayName: 'Namespace',
			name: 'namespace',
			type: 'string',
			default: 'default',
			description:
				'Everyone who uses the same Redis and namespace shares the same queues. Use another to keep tests apart.',
		},
		{
			displayName: 'Accept Data Loss',
			name: 'acceptDataLoss',
			type: 'boolean',
			default: false,
			description:
				'Whether to add resources even if a crash or a failover of Redis would lose them. Leave it off for real work.',
		},
		{
			displayName: 'Archive',
			name: 'archive',
			type: 'options',
			default: 'none',
			description: 'Where finished resources move, so that they take no room in Redis',
			options: [
				{ name: 'None', value: 'none' },
				{ name: 'PostgreSQL', value: 'host' },
				{ name: 'PostgreSQL by URL', value: 'url' },
			],
		},
		{
			displayName: 'Archive Host',
			name: 'archiveHost',
			type: 'string',
			default: 'localhost',
			displayOptions: { show: { archive: ['host'] } },
		},
		{
			displayName: 'Archive Port',
			name: 'archivePort',
			type: 'number',
			default: 5432,
			displayOptions: { show: { archive: ['host'] } },
		},
		{
			displayName: 'Archive Database',
			name: 'archiveDatabase',
			type: 'string',
			default: 'postgres',
			displayOptions: { show: { archive: ['host'] } },
		},
		{
			displayName: 'Archive User',
			name: 'archiveUser',
			type: 'string',
			default: 'postgres',
			displayOptions: { show: { archive: ['host'] } },
		},
		{
			displayName: 'Archive Password',
			name: 'archivePassword',
			type: 'string',
			typeOptions: { password: true },
			default: '',
			displayOptions: { show: { archive: ['host'] } },
		},
		{
			displayName: 'Archive TLS',
			name: 'archiveTls',
			type: 'boolean',
			default: false,
			description: 'Whether to encrypt the connection to PostgreSQL',
			displayOptions: { show: { archive: ['host'] } },
		},
		// eslint-disable-next-line @n8n/community-nodes/credential-unnecessary-password -- a URL can hold a password
		{
			displayName: 'Archive URL',
			name: 'archiveUrl',
			type: 'string',
			typeOptions: { password: true },
			default: '',
			placeholder: 'e.g. postgres://user:password@localhost:5432/database',
			displayOptions: { show: { archive: ['url'] } },
		},
		{
			displayName: 'Archive CA Certificate',
			name: 'archiveCa',
			type: 'string',
			typeOptions: { rows: 4 },
			default: '',
			placeholder: 'e.g. -----BEGIN CERTIFICATE-----',
			description: 'Needed only if a private authority signed the certificate of PostgreSQL',
			displayOptions: { show: { archive: ['host'], archiveTls: [true] } },
		},
		{
			displayName: 'Encrypt Stored Data',
			name: 'encrypts',
			type: 'boolean',
			default: false,
			description:
				'Whether to encrypt values, results, files and reasons. Once the credential has been used with a key, this cannot be undone.',
		},
		// eslint-disable-next-line @n8n/community-nodes/credential-unnecessary-password -- it is a secret
		{
			displayName: 'Encryption Key',
			name: 'encryptionKey',
			type: 'string',
			typeOptions: { password: true },
			default: '',
			hint: 'At least 16 characters. Keep a copy elsewhere: if it is lost, so is the data.',
			displayOptions: { show: { encrypts: [true] } },
		},
		// eslint-disable-next-line @n8n/community-nodes/credential-unnecessary-password -- it is a secret
		{
			displayName: 'Previous Encryption Key',
			name: 'previousEncryptionKey',
			type: 'string',
			typeOptions: { password: true },
			default: '',
			hint: 'Only to change the key: the one that was in use until now',
			displayOptions: { show: { encrypts: [true] } },
		},
	];
}
