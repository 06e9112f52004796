import { inspect } from 'node:util';
import { connect, type ConnectOptions, type QueueError } from '../../lib';
import { assertRecentEnough } from '../../lib/store/redis/server';
import { startProxy, type FaultProxy } from '../support/proxy';
import { freePort, startRedis, type TestRedis } from '../support/redis';
import * as servers from './servers';
import { addressOf, ask, PASSWORD as password } from './servers';

let plain: TestRedis;
let secure: TestRedis;
let noScripts: TestRedis;
let silent: FaultProxy;
let ca: string;
let nobody: { host: string; port: number };
let cluster: servers.Deployment;
let watched: Awaited<ReturnType<typeof servers.startSentinel>>;

const USERS = {
	'no-scripts': '~* &* +@all -@scripting',
	'no-info': '~* &* +@all -info',
	'no-unlink': '~* &* +@all -unlink -xadd',
	'no-channels': '~* +@all',
	'other-keys': '~app:* &* +@all',
	'no-select': '~* &* +@all -select',
};

const as = (username: keyof typeof USERS) => ({ ...addressOf(plain), username, password });
const sentinel = (changes: object) => ({
	password,
	sentinel: { ...watched.options.sentinel, ...changes },
});

const CASES: Array<[string, () => ConnectOptions, string, RegExp]> = [
	['nothing listens', () => ({ ...nobody, password }), 'redisUnreachable', /ECONNREFUSED/],
	['the server is silent', () => ({ url: silent.url, password }), 'redisUnreachable', /no answer/],
	['no password', () => addressOf(plain), 'redisAuth', /needs a password/],
	['a wrong password', () => ({ ...addressOf(plain), password: 'SECRET' }), 'redisAuth', /refused/],
	[
		'an unreadable URL',
		() => ({ url: 'redis://:SECRET#@/x' }),
		'invalidInput',
		/URL cannot be read/,
	],
	[
		'TLS off, but needed',
		() => ({ ...addressOf(secure), password }),
		'redisTls',
		/only accepts TLS/,
	],
	[
		'TLS on, but not spoken',
		() => ({ ...addressOf(plain), password, tls: true }),
		'redisTls',
		/does not use TLS|WRONG_VERSION/,
	],
	[
		'an unknown CA',
		() => ({ host: 'localhost', port: secure.port, password, tls: true }),
		'redisTls',
		/UNABLE_TO_VERIFY/,
	],
	[
		'a certificate for another name',
		() => ({ ...addressOf(secure), password, tls: { ca } }),
		'redisTls',
		/ALTNAME/,
	],
	['scripts denied', () => as('no-scripts'), 'redisDenied', /scripts/],
	['scripts switched off', () => addressOf(noScripts), 'redisDenied', /scripts/],
	['INFO denied', () => as('no-info'), 'redisDenied', /INFO/],
	['single commands denied', () => as('no-unlink'), 'redisDenied', /UNLINK.*XADD|XADD.*UNLINK/],
	['channels denied', () => as('no-channels'), 'redisDenied', /PUBLISH, SUBSCRIBE/],
	['keys denied', () => as('other-keys'), 'redisDenied', /"rq:"/],
	['a database denied', () => ({ ...as('no-select'), database: 2 }), 'redisDenied', /commands/],
	[
		'no such database',
		() => ({ ...addressOf(plain), password, database: 99 }),
		'invalidInput',
		/no database/,
	],
	[
		'a replica',
		() => ({ ...addressOf(watched.servers[1]), password }),
		'redisUnreachable',
		/read-only replica/,
	],
	[
		'a Sentinel taken for Redis',
		() => ({ ...addressOf(watched.servers[2]), password: `${password}-sentinel` }),
		'redisDenied',
		/is a Sentinel/,
	],
	['no Sentinel', () => sentinel({ hosts: [nobody] }), 'redisUnreachable', /cannot be reached/],
	['a wrong Sentinel password', () => sentinel({ password: 'SECRET' }), 'redisAuth', /Sentinel/],
	[
		'a wrong master name',
		() => sentinel({ name: 'typo' }),
		'invalidInput',
		/no master of that name/,
	],
	[
		'a wrong password behind Sentinel',
		() => ({ ...sentinel({}), password: 'SECRET' }),
		'redisAuth',
		/refused/,
	],
	['no Cluster', () => ({ cluster: { hosts: [nobody] } }), 'redisUnreachable', /cannot be reached/],
	[
		'a wrong Cluster password',
		() => ({ ...cluster.options, password: 'SECRET' }),
		'redisAuth',
		/refused/,
	],
	[
		'a Cluster taken for one server',
		() => addressOf(cluster.servers[0]),
		'invalidInput',
		/part of a cluster/,
	],
	[
		'one server taken for a Cluster',
		() => ({ cluster: { hosts: [addressOf(plain)] }, password }),
		'invalidInput',
		/not part of a cluster/,
	],
	[
		'a database in a Cluster',
		() => ({ ...cluster.options, database: 1 }),
		'invalidInput',
		/only database 0/,
	],
	[
		'an unknown CA in a Cluster',
		() => ({ cluster: { hosts: [addressOf(secure)] }, tls: true }),
		'redisTls',
		/UNABLE_TO_VERIFY/,
	],
];

const failures = new Map<string, Promise<QueueError>>();

async function provokeAll() {
	const certificates = await servers.makeCertificates();
	ca = certificates.ca;
	[plain, secure, noScripts, cluster, watched] = await Promise.all([
		startRedis({ args: ['--requirepass', password] }),
		servers.startTlsRedis(certificates),
		startRedis({ config: 'rename-command EVAL ""\n' }),
		servers.startCluster(),
		servers.startSentinel(),
	]);
	for (const [user, rules] of Object.entries(USERS))
		await ask(plain, ['ACL', 'SETUSER', user, 'on', `>${password}`, ...rules.split(' ')], password);
	silent = await startProxy(plain);
	silent.goSilent();
	nobody = { host: '127.0.0.1', port: await freePort() };

	// ioredis warns when it may not run INFO.
	jest.spyOn(console, 'warn').mockImplementation();
	// Side by side, as some take a whole timeout.
	for (const [name, options] of CASES) {
		failures.set(
			name,
			connect(options())
				.then((client) => client.close())
				.catch((error) => error),
		);
	}
}

/** The failures are provoked before the file's first test, so that their timeouts cost no time. */
export function describeConnectionErrors() {
	let provoked: Promise<void>;
	beforeAll(() => void (provoked = provokeAll()).catch(() => {}));
	afterAll(async () => {
		await provoked;
		await Promise.all(failures.values());
		await silent.stop();
		await servers.stopAll([plain, secure, noScripts, ...cluster.servers, ...watched.servers]);
	});

	describe('a connection that fails', () => {
		it.each(CASES)('names the cause and no secret: %s', async (name, _, code, message) => {
			await provoked;
			const error = await failures.get(name);
			expect([error?.code, error?.message]).toEqual([code, expect.stringMatching(message)]);
			const printed = [error, jest.mocked(console.warn).mock.calls];
			expect(inspect(printed, { depth: 9, showHidden: true })).not.toContain('SECRET');
		});

		it('refuses a Redis older than 7.0 by its version', () => {
			expect(() => assertRecentEnough({ redis_version: '6.2.14' })).toThrow(
				'Redis 6.2.14 is too old',
			);
			expect(() => assertRecentEnough({ redis_version: '10.0.0' })).not.toThrow();
		});
	});
}
