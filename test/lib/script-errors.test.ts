import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { useQueues, WORK } from './setup';

const given = useQueues();

/** The line of Lua that an error points to. */
async function blamedLine(failing: Promise<unknown>) {
	const { message } = (await failing.catch((error) => error)) as Error;
	const [, file, line] = /([\w/-]+\.lua):(\d+)/.exec(message) ?? [message];
	expect([message, file]).toEqual([message, expect.any(String)]);
	return readFileSync(join(__dirname, '../../lib/store', file), 'utf8').split('\n')[+line - 1];
}

// Get Next goes as a script at first, and then as a function.
test('a command that fails in a script is named by file and line', async () => {
	const { id } = await given.add();
	const key = `${given.client.store.keys.prefix}${id.split('-')[0]}:records`;
	const run = await given.run();
	await given.redis.rename(key, 'aside');
	await given.redis.set(key, 'not a hash');
	for (let tries = 0; tries < 3; tries++)
		expect(await blamedLine(run.getNext(WORK))).toMatch(/redis\.call\('HMGET', .*records/);
	await given.redis.rename('aside', key);
});

test('so is an error in the Lua itself', async () => {
	const { id } = await given.add();
	const key = `${given.client.store.keys.prefix}${id.split('-')[0]}:records`;
	const run = await given.run();
	const record = (await given.redis.hget(key, id))!;
	await given.redis.hset(key, id, record.split('\0').with(-3, '{not JSON').join('\0'));
	expect(await blamedLine(run.getNext(WORK))).toContain('cjson.decode');
	await given.redis.hset(key, id, record);
});
