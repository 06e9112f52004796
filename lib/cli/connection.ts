import { readFile } from 'node:fs/promises';
import { connect, type Client } from '../client/client';
import type { ConnectOptions } from '../model/connection';
import { invalidInput } from '../model/errors';
import { isRecord } from '../model/json';

/** Secrets come from the environment, because any user of a machine can read a command line. */
export const CONNECTION_HELP = `  RESOURCE_QUEUE_REDIS_URL      Default: redis://127.0.0.1:6379
  RESOURCE_QUEUE_NAMESPACE      As in the n8n credential. Default: default
  RESOURCE_QUEUE_REDIS_CA_FILE  The certificate that signed that of Redis, for TLS
  RESOURCE_QUEUE_REDIS_OPTIONS  The library's connection settings as JSON, for Sentinel or Cluster
  RESOURCE_QUEUE_ARCHIVE_URL    The archive, as postgres://user:password@host/database
  RESOURCE_QUEUE_ENCRYPTION_KEY, RESOURCE_QUEUE_PREVIOUS_ENCRYPTION_KEY
                                As in the n8n credential`;

/** Only the console takes part. A backup before an update must not shut out the hosts that still run. */
export async function connectFromEnvironment(name: string, takesPart = false): Promise<Client> {
	const { env } = process;
	const options: ConnectOptions = { name, ...readOptions(env.RESOURCE_QUEUE_REDIS_OPTIONS) };
	if (env.RESOURCE_QUEUE_REDIS_URL) options.url = env.RESOURCE_QUEUE_REDIS_URL;
	if (env.RESOURCE_QUEUE_NAMESPACE) options.namespace = env.RESOURCE_QUEUE_NAMESPACE;
	if (env.RESOURCE_QUEUE_REDIS_CA_FILE) {
		const ca = await readFile(env.RESOURCE_QUEUE_REDIS_CA_FILE, 'utf8');
		options.tls = { ...(isRecord(options.tls) && options.tls), ca };
	}
	if (env.RESOURCE_QUEUE_ARCHIVE_URL)
		options.archive = { ...options.archive, url: env.RESOURCE_QUEUE_ARCHIVE_URL };
	options.encryptionKey = env.RESOURCE_QUEUE_ENCRYPTION_KEY || options.encryptionKey;
	options.previousEncryptionKey =
		env.RESOURCE_QUEUE_PREVIOUS_ENCRYPTION_KEY || options.previousEncryptionKey;
	return connect(options, takesPart);
}

function readOptions(json: string | undefined): ConnectOptions {
	try {
		return JSON.parse(json || '{}') as ConnectOptions;
	} catch {
		// The parser's message would quote the text, which may hold a password.
		throw invalidInput(
			'RESOURCE_QUEUE_REDIS_OPTIONS is not valid JSON',
			'Write it like {"cluster":{"hosts":[{"host":"redis-1","port":6379}]}}.',
		);
	}
}
