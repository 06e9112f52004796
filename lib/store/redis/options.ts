import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import type { ConnectOptions } from '../../model/connection';
import { invalidInput } from '../../model/errors';

export type RedisConnection = Redis | Cluster;

const reconnectDelay = (attempt: number): number => Math.min(attempt * 50, 500);

/** Spreads a URL over the separate fields, and fills in the defaults. */
export function resolveAddress(options: ConnectOptions): ConnectOptions {
	const fromUrl = options.url ? readUrl(options.url) : {};
	if (options.cluster && (options.database ?? fromUrl.database)) {
		throw invalidInput(
			'A Redis Cluster has only database 0',
			'Use database 0, and a namespace to keep installations apart.',
		);
	}
	return {
		...options,
		url: undefined,
		host: options.host?.trim() || fromUrl.host || '127.0.0.1',
		port: options.port ?? fromUrl.port ?? 6379,
		username: options.username || fromUrl.username,
		password: options.password || fromUrl.password,
		database: options.database ?? fromUrl.database ?? 0,
		tls: options.tls || fromUrl.tls,
	};
}

function readUrl(text: string): ConnectOptions {
	try {
		const url = new URL(text.trim());
		const database = Number(url.pathname.slice(1));
		if (!/^(redis|valkey)s?:$/.test(url.protocol) || !Number.isInteger(database))
			throw new TypeError();
		return {
			host: url.hostname,
			port: Number(url.port) || undefined,
			username: decodeURIComponent(url.username) || undefined,
			password: decodeURIComponent(url.password) || undefined,
			database,
			tls: ['rediss:', 'valkeys:'].includes(url.protocol),
		};
	} catch {
		// The URL may hold a password, so neither it nor the parser's error is passed on.
		throw invalidInput(
			'The Redis URL cannot be read',
			'Write it as redis://user:password@host:6379/0, or rediss:// for TLS, and percent-encode special characters in the password.',
		);
	}
}

/** The servers to ask first, from an address that `resolveAddress` has completed. */
export function hostsOf(address: ConnectOptions): Array<{ host: string; port: number }> {
	const given = (address.cluster ?? address.sentinel)?.hosts ?? [address];
	return given.map(({ host, port }) => ({
		host: host!.trim().replace(/^\[(.*)\]$/, '$1'),
		port: port!,
	}));
}

/** Where Redis is, with no secret in it. */
export function describeAddress(address: ConnectOptions): string {
	// Someone may have pasted a URL with a password into the host field.
	return hostsOf(address)
		.map(
			({ host, port }) => `${isIP(host) === 6 ? `[${host}]` : host.replace(/^.*@/s, '')}:${port}`,
		)
		.join(', ');
}

/** Opens a connection to an address from `resolveAddress`. It reconnects until it is closed. */
export function openRedis(address: ConnectOptions, overrides: RedisOptions): RedisConnection {
	const { username, password, database, sentinel, cluster } = address;
	const hosts = hostsOf(address);
	const common = {
		username,
		password,
		protocol: 2,
		// No one ACL could allow CLIENT SETINFO, since Redis 7.0 refuses a rule that names it.
		disableClientInfo: true,
		connectTimeout: 4000,
		disconnectTimeout: 100,
		keepAlive: 10_000,
		// After a failover the same address leads to the new master, but an open connection does not.
		reconnectOnError: (error) => error.message.includes('READONLY'),
		...overrides,
		tls: tlsOptions(address),
	} satisfies RedisOptions;

	if (cluster) {
		const queues = overrides.enableOfflineQueue ?? true;
		return new Cluster(hosts, {
			redisOptions: common,
			enableOfflineQueue: queues,
			// Otherwise it tries a silent shard sixteen times over, and each try takes a whole timeout.
			retryDelayOnFailover: queues ? 100 : 0,
			slotsRefreshTimeout: common.connectTimeout,
			clusterRetryStrategy: reconnectDelay,
		});
	}
	const single = { db: database, retryStrategy: reconnectDelay, ...common };
	if (!sentinel) return new Redis({ ...hosts[0], ...single });
	return new Redis({
		name: sentinel.name,
		sentinels: hosts,
		sentinelUsername: sentinel.username,
		sentinelPassword: sentinel.password,
		sentinelTLS: common.tls,
		enableTLSForSentinelMode: common.tls !== undefined,
		sentinelRetryStrategy: reconnectDelay,
		sentinelCommandTimeout: 2000,
		failoverDetector: true,
		sentinelReconnectStrategy: () => 2000,
		...single,
	});
}

export function tlsOptions(address: ConnectOptions): ConnectionOptions | undefined {
	const { tls } = address;
	if (!tls) return undefined;
	const { ca, servername } = tls === true ? { ca: undefined, servername: undefined } : tls;
	// Node sends no server name unless told to, and hosted Redis services route by it.
	const [{ host }] = hostsOf(address);
	return { ca: ca || undefined, servername: servername || (isIP(host) ? undefined : host) };
}
