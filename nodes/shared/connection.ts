import type { ICredentialDataDecryptedObject } from 'n8n-workflow';
import type { ConnectOptions } from '../../lib';
import { invalidInput } from '../../lib/model/errors';

export const REDIS_CREDENTIAL = 'resourceQueueRedisApi';

type Address = { host: string; port: number };

const text = (input: unknown): string | undefined => String(input ?? '').trim() || undefined;
const secret = (input: unknown): string | undefined => String(input ?? '') || undefined;
const number = (input: unknown): number | undefined => (text(input) ? Number(input) : undefined);

function addresses(list: unknown, defaultPort: number): Address[] {
	return (text(list)?.split(/[\s,;]+/) ?? []).filter(Boolean).map((address) => {
		const [, host, port] = /^\[?(.*?)\]?(?::(\d+))?$/.exec(address)!;
		return { host, port: Number(port ?? defaultPort) };
	});
}

/** The library's connection settings, from the fields of the Redis credential. */
export function connectOptionsOf(data: ICredentialDataDecryptedObject): ConnectOptions {
	// n8n's password fields turn the line breaks of a pasted certificate into spaces.
	const ca = text(data.ca)?.replace(/(-----[A-Z ]+-----)|\s+/g, (_, marker) => marker ?? '\n');
	const tls = data.tls ? { ca, servername: text(data.servername) } : undefined;
	const common = {
		tls,
		namespace: text(data.namespace),
		acceptDataLoss: data.acceptDataLoss === true,
	};
	if (data.connection === 'url') {
		const url = text(data.url);
		if (url) return { url, ...common };
		throw invalidInput(
			'The Redis credential has no URL',
			'Enter one, such as redis://localhost:6379.',
		);
	}

	const login = { username: text(data.user), password: secret(data.password), ...common };
	if (data.connection === 'cluster') {
		return { ...login, cluster: { hosts: addresses(data.clusterHosts, 6379) } };
	}
	const database = number(data.database);
	if (data.connection === 'sentinel') {
		const sentinel = {
			name: text(data.sentinelName) ?? '',
			hosts: addresses(data.sentinelHosts, 26_379),
			username: text(data.sentinelUser),
			password: secret(data.sentinelPassword),
		};
		return { ...login, database, sentinel };
	}
	return { ...login, database, host: text(data.host), port: number(data.port) };
}
