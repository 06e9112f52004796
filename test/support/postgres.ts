import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Child, run } from '../../scripts/lib/child';
import { freePort, loopback } from '../../scripts/lib/ports';
import { ensureProgram } from '../../scripts/lib/programs';
import { tempFolder } from '../../scripts/lib/temp';

export interface TestPostgres {
	port: number;
	/** Shuts down in order and copies the data to `folder`, for a later `startPostgres(folder)`. */
	saveTo(folder: string): Promise<void>;
	stop(): Promise<void>;
}

// PostgreSQL refuses to run as root, so root runs it as `nobody`.
const nobody = 65534;
const isRoot = process.getuid?.() === 0;

/** A real PostgreSQL with the user and database `postgres`, empty or a copy of saved data. */
export async function startPostgres(savedData?: string): Promise<TestPostgres> {
	const postgres = realpathSync(ensureProgram('postgres'));
	const temp = tempFolder('postgres');
	const data = join(temp.path, 'data');
	const options = { cwd: temp.path, ...(isRoot && { uid: nobody, gid: nobody }) };

	if (savedData) await run('cp', ['-Rp', savedData, data]);
	if (isRoot) await run('chown', ['-R', `${nobody}:${nobody}`, temp.path]);
	if (!savedData) {
		const flags = [
			'--username=postgres',
			'--auth=trust',
			'--encoding=UTF8',
			'--locale=C',
			'--no-sync',
		];
		await run(join(dirname(postgres), 'initdb'), [...flags, data], options);
	}

	const port = await freePort();
	const settings = ['unix_socket_directories=', 'fsync=off', 'lc_messages=C'];
	const server = new Child(
		postgres,
		['-D', data, '-h', loopback, '-p', String(port), ...settings.flatMap((each) => ['-c', each])],
		{ ...options, orphanSignal: 'QUIT' },
	);
	await server.printed(/ready to accept connections/);

	return {
		port,
		async saveTo(folder) {
			await server.stop('SIGINT');
			await run('cp', ['-Rp', data, folder]);
		},
		async stop() {
			await server.stop('SIGQUIT');
			await temp.remove();
		},
	};
}
