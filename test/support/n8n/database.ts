import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { fillOnce } from '../../../scripts/lib/cache';
import { run } from '../../../scripts/lib/child';
import { N8nClient } from '../../../scripts/lib/n8n-client';
import { launchN8n } from '../../../scripts/lib/n8n-server';
import { cachePath, n8nFolder } from '../../../scripts/lib/paths';
import { freePort, loopback } from '../../../scripts/lib/ports';
import { ensureProgram } from '../../../scripts/lib/programs';
import { tempFolder } from '../../../scripts/lib/temp';
import { startPostgres } from '../postgres';

/** The account in every test database. */
export const owner = { email: 'owner@example.com', password: 'Only-for-tests-1' };
const encryptionKey = 'only-for-tests';

export type DatabaseKind = 'sqlite' | 'postgres';

export interface Database {
	/** The settings that point n8n at it. */
	env: Record<string, string>;
	saveTo(folder: string): Promise<void>;
	stop(): Promise<void>;
}

async function openSqlite(saved?: string): Promise<Database> {
	const temp = tempFolder('sqlite');
	if (saved) await cp(saved, temp.path, { recursive: true });
	return {
		env: {
			N8N_ENCRYPTION_KEY: encryptionKey,
			DB_SQLITE_DATABASE: join(temp.path, 'database.sqlite'),
		},
		saveTo: (folder) => cp(temp.path, folder, { recursive: true }),
		stop: () => temp.remove(),
	};
}

async function openPostgres(saved?: string): Promise<Database> {
	const postgres = await startPostgres(saved);
	return {
		...postgres,
		env: {
			N8N_ENCRYPTION_KEY: encryptionKey,
			DB_TYPE: 'postgresdb',
			DB_POSTGRESDB_HOST: loopback,
			DB_POSTGRESDB_PORT: String(postgres.port),
			DB_POSTGRESDB_DATABASE: 'postgres',
		},
	};
}

/** Lets n8n migrate an empty database and set up its owner. */
async function initialize(database: Database): Promise<void> {
	const temp = tempFolder('n8n');
	const port = await freePort();
	const server = await launchN8n({
		userFolder: temp.path,
		args: ['start'],
		env: { ...database.env, N8N_PORT: String(port) },
	});
	try {
		await new N8nClient(`http://${loopback}:${port}`).setUpOwner(owner);
	} finally {
		// An orderly exit also writes Node's compile cache, which speeds up every later start.
		await server.stop();
		await temp.remove();
	}
}

/** A private copy of a database that n8n has already set up. The original is made once. */
export async function openDatabase(kind: DatabaseKind): Promise<Database> {
	const open = kind === 'sqlite' ? openSqlite : openPostgres;
	const version = kind === 'sqlite' ? '' : await run(ensureProgram('postgres'), ['--version']);
	const folder = cachePath(kind, n8nFolder, version, JSON.stringify(owner), encryptionKey);
	const saved = join(folder, 'data');

	await fillOnce(folder, async () => {
		const empty = await open();
		try {
			await initialize(empty);
			await empty.saveTo(saved);
		} finally {
			await empty.stop();
		}
	});
	return open(saved);
}
