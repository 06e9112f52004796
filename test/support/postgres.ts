import { execFile } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Child, run } from '../../scripts/lib/child';
import { freePort, loopback } from '../../scripts/lib/ports';
import { ensureProgram } from '../../scripts/lib/programs';
import { tempFolder } from '../../scripts/lib/temp';

export interface TestPostgres {
	port: number;
	url: string;
	/** Ends it at once, as a crash would. */
	kill(): Promise<void>;
	/** Stops all its processes for a while, with their connections open. */
	freeze(ms: number): Promise<void>;
	/** Starts it again on the same port and data. */
	restart(): Promise<void>;
	/** All that it has, as SQL. */
	dump(): Promise<string>;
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
	const launch = () =>
		new Child(
			postgres,
			['-D', data, '-h', loopback, '-p', String(port), ...settings.flatMap((each) => ['-c', each])],
			{ ...options, orphanSignal: 'QUIT' },
		);
	let server = launch();
	await server.printed(/ready to accept connections/);
	const url = `postgres://postgres@${loopback}:${port}/postgres`;

	return {
		port,
		url,
		kill: () => server.stop('SIGQUIT'),
		async freeze(ms) {
			server.signal('SIGSTOP');
			// Each of its children has a process group of its own.
			const signalChildren = (signal: string) => run('pkill', [signal, '-P', String(server.pid)]);
			try {
				await signalChildren('-STOP');
				await sleep(ms);
			} finally {
				await signalChildren('-CONT').finally(() => server.signal('SIGCONT'));
			}
		},
		async restart() {
			server = launch();
			await server.printed(/ready to accept connections/);
		},
		async dump() {
			const { stdout } = await promisify(execFile)(join(dirname(postgres), 'pg_dump'), [url], {
				maxBuffer: 2 ** 30,
			});
			return stdout;
		},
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
