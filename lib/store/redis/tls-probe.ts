import { once } from 'node:events';
import { connect as connectPlain, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { ConnectOptions } from '../../model/connection';
import { QueueError } from '../../model/errors';
import { explainRedisError } from './errors';
import { hostsOf, tlsOptions } from './options';

const PROBE_MS = 1200;

/**
 * A wrong TLS setting looks like a server that hangs up or says nothing. This tells them apart by
 * greeting the server both ways. It sends no password and no data.
 */
export async function findTlsMismatch(
	address: ConnectOptions,
	where: string,
): Promise<QueueError | undefined> {
	const [target] = hostsOf(address);
	const secure = connectTls({ ...target, ...tlsOptions({ ...address, tls: address.tls || true }) });
	const plain = connectPlain(target, () => plain.write('PING\r\n'));
	const [tlsError, plainError] = await Promise.all([
		errorBefore(secure, 'secureConnect'),
		errorBefore(plain, 'data'),
	]);

	if (address.tls && tlsError && !plainError) {
		const problem = `Redis at ${where} does not use TLS`;
		return new QueueError('redisTls', problem, 'Turn TLS off in the credential, or use redis://.');
	}
	// Only a server that speaks TLS can have its certificate refused.
	if (!address.tls && plainError && (!tlsError || secure.authorizationError)) {
		const problem = `Redis at ${where} only accepts TLS`;
		return new QueueError('redisTls', problem, 'Turn TLS on in the credential, or use rediss://.');
	}
	// Behind Sentinel and Cluster, ioredis drops the reason why a certificate was refused.
	return address.tls && secure.authorizationError ? explainRedisError(tlsError, where) : undefined;
}

async function errorBefore(socket: Socket, event: string): Promise<unknown> {
	socket.on('error', () => undefined);
	const error = await once(socket, event, { signal: AbortSignal.timeout(PROBE_MS) }).then(
		() => undefined,
		(failure: unknown) => failure,
	);
	socket.destroy();
	return error;
}
