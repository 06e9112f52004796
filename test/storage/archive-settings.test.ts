import { readFile, writeFile } from 'node:fs/promises';
import { moveDue } from '../../lib/store/archive/move';
import { refused, WORK } from '../lib/setup';
import { waitFor } from '../support/wait';
import { useArchive } from './setup';

const { given, archive, archived } = useArchive();

describe('the settings', () => {
	const check = async (url: string) =>
		(await given.connect('Check', { archive: { url } }, false)).connection.check();

	test('another database is refused, and nothing moves there', async () => {
		await archived();
		const url = await archive.newDatabase();
		await expect(check(url)).rejects.toEqual(refused('archiveError', 'is not the archive'));
		const other = await given.connect('Other', { archive: { url } }, false);
		await expect(moveDue(other.store, () => true)).rejects.toEqual(refused('archiveError'));
		await expect(other.queue(WORK).peek({ includeFinished: true })).rejects.toEqual(
			refused('archiveError'),
		);
	});

	test('a fault names its cause, and never the password', async () => {
		const at = (rest: string) =>
			`postgres://nobody:hunter2@127.0.0.1:${archive.postgres.port}/${rest}`;
		const latin = await archive.newDatabase("ENCODING 'LATIN1' TEMPLATE template0");
		const faults = [
			[at('postgres'), /user and the password/],
			['postgres://u:hunter2#@:x/', /not valid/],
			// A password of digits, a slash and more would be taken for the port and the database.
			[`postgres://127.0.0.1:${archive.postgres.port}/hunter2@127.0.0.1/postgres`, /%-codes/],
			[at('postgres').replace('hunter2', '%e0hunter2'), /%-codes/],
			[`${at('postgres')}?sslmode=verify-full`, /Archive TLS/],
			['mysql://u:hunter2@h/d', /postgres:\/\//],
			[latin, /UTF8/],
		] as const;
		for (const [url, cause] of faults) {
			const { message } = await check(url).catch((error) => error);
			expect(message).toMatch(cause);
			expect(message).not.toContain('hunter2');
		}
	});

	test('a password that is asked for and not given is no outage', async () => {
		const [{ hba_file: file }] = await archive.sql('SHOW hba_file');
		await writeFile(file, `host all guarded all scram-sha-256\n${await readFile(file, 'utf8')}`);
		await archive.sql(`CREATE USER guarded PASSWORD 'hunter2'; SELECT pg_reload_conf()`);
		const url = archive.postgres.url.replace('postgres@', 'guarded@');
		const problem = () => check(url).catch((error) => error);
		await waitFor(async () => /SASL/.test((await problem()).message));
		expect(await problem()).toEqual(refused('archiveError', 'user and the password'));
	});

	test("a database's name may have any character", async () => {
		await archive.sql('CREATE DATABASE "a+b $é"');
		const url = archive.postgres.url.replace(/postgres$/, encodeURIComponent('a+b $é'));
		const { store } = await given.connect('Check', { archive: { url } }, false);
		expect(await store.archive.database.look()).toBeUndefined();
	});

	test('hosts that start together make the tables once, and an archive of a newer version is refused', async () => {
		const url = await archive.newDatabase();
		const hosts = await Promise.all(
			[1, 2, 3].map(() => given.connect('Host', { archive: { url } }, false)),
		);
		expect(
			new Set(await Promise.all(hosts.map(({ store }) => store.archive.database.id()))).size,
		).toBe(1);
		await archive.sql('UPDATE resource_queue.about SET version = 99', [], url);
		await expect(check(url)).rejects.toEqual(refused('newerFormat'));
	});
});
