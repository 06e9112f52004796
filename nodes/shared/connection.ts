import type { ICredentialDataDecryptedObject } from 'n8n-workflow';
import { isIPv6 } from 'node:net';
import type { ConnectOptions } from '../../lib';
import type { EncryptionKeys } from '../../lib/model/connection';
import { invalidInput } from '../../lib/model/errors';
import { LIMITS } from '../../lib/model/limits';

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

/** n8n's password fields turn the line breaks of a pasted certificate into spaces. */
const certificate = (input: unknown): string | undefined =>
	text(input)?.replace(/(-----[A-Z ]+-----)|\s+/g, (_, marker) => marker ?? '\n');

function archiveOf(data: ICredentialDataDecryptedObject): ConnectOptions['archive'] {
	if (data.archive === 'url') {
		const url = text(data.archiveUrl) ?? '';
		if (/^postgres(ql)?:\/\//.test(url)) return { url };
		throw invalidInput(
			'Archive URL does not begin with postgres://',
			'Write it like postgres://user:password@host:5432/database.',
		);
	}
	if (data.archive !== 'host') return undefined;
	const host = text(data.archiveHost) ?? 'localhost';
	const address = `${isIPv6(host) ? `[${host}]` : host}:${text(data.archivePort) ?? 5432}`;
	if (/[/@?#]/.test(address) || !URL.canParse(`postgres://${address}`)) {
		throw invalidInput(
			'Archive Host or Archive Port is not valid',
			'Give only the name or address as the host, and a number as the port.',
		);
	}
	const [user, password, database] = [
		text(data.archiveUser) ?? 'postgres',
		secret(data.archivePassword) ?? '',
		text(data.archiveDatabase) ?? 'postgres',
	].map(encodeURIComponent);
	const url = `postgres://${user}:${password}@${address}/${database}`;
	if (!data.archiveTls) return { url };
	return { url: `${url}?sslmode=verify-full`, ca: certificate(data.archiveCa) };
}

export function keysOf(data: ICredentialDataDecryptedObject): EncryptionKeys {
	if (!data.encrypts) return {};
	const [encryptionKey, previousEncryptionKey] = [
		data.encryptionKey,
		data.previousEncryptionKey,
	].map(text);
	// An expression that gives nothing must not have data stored in plain text.
	if (encryptionKey && encryptionKey.length >= LIMITS.shortestKey)
		return { encryptionKey, previousEncryptionKey };
	throw invalidInput(
		`Encryption Key must have at least ${LIMITS.shortestKey} characters`,
		'Enter a long random text, and keep a copy of it elsewhere.',
	);
}

/** The library's connection settings, from the fields of the Redis credential. */
export function connectOptionsOf(data: ICredentialDataDecryptedObject): ConnectOptions {
	const tls = data.tls
		? { ca: certificate(data.ca), servername: text(data.servername) }
		: undefined;
	const common = {
		tls,
		namespace: text(data.namespace),
		acceptDataLoss: data.acceptDataLoss === true,
		archive: archiveOf(data),
		...keysOf(data),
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
