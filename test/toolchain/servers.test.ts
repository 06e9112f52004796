import { Redis } from 'ioredis';
import { Child } from '../../scripts/lib/child';
import { isPortFree } from '../../scripts/lib/ports';
import { startRedis } from '../support/redis';
import { waitFor } from '../support/wait';

test('a Redis that is killed and restarted keeps what it had written to disk', async () => {
	const redis = await startRedis({ args: ['--appendonly', 'yes', '--appendfsync', 'always'] });
	const before = new Redis(redis.url);
	await before.set('invoice', '536365');
	before.disconnect();

	await redis.kill();
	await redis.restart();

	const after = new Redis(redis.url);
	expect(await after.get('invoice')).toBe('536365');
	after.disconnect();
	await redis.stop();
});

test('a server ends when the process that started it is killed', async () => {
	const script = `require('./test/support/redis.ts').startRedis()
		.then(({ port }) => console.log('port', port))`;
	const starter = new Child(process.execPath, ['--require', 'tsx/cjs', '--eval', script], {
		env: { ...process.env, FORCE_COLOR: '0' },
	});
	await starter.printed(/port \d+\n/);
	const port = Number(/port (\d+)/.exec(starter.output)?.[1]);
	expect(await isPortFree(port)).toBe(false);

	await starter.kill();

	await waitFor(() => isPortFree(port));
});
