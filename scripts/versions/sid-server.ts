import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fillOnce } from '../lib/cache';
import { step } from '../lib/progress';
import { unpackFromSid } from './debian-sid';

const quote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** The path of a script that runs Debian sid's server on sid's own C library. */
export async function ensureSidServer(name: 'redis' | 'valkey'): Promise<string> {
	const root = await step(`Fetching ${name} from Debian sid`, () => unpackFromSid(`${name}-tools`));
	const folder = join(root, 'launcher');
	const script = join(folder, `${name}-server`);
	await fillOnce(folder, async () => {
		const libraries = await find(join(root, 'usr/lib'), /-linux-gnu/);
		const command = [
			await find(libraries, /^ld-linux/),
			...['--library-path', libraries],
			// Debian ships one program, which acts on the name that it is called by.
			...['--argv0', `${name}-server`, join(root, `usr/bin/${name}-check-rdb`)],
		];
		await writeFile(script, `#!/bin/sh\nexec ${command.map(quote).join(' ')} "$@"\n`, {
			mode: 0o755,
		});
	});
	return script;
}

async function find(folder: string, pattern: RegExp): Promise<string> {
	const name = (await readdir(folder)).find((each) => pattern.test(each));
	if (!name) throw new Error(`Nothing in ${folder} matches ${pattern}.`);
	return join(folder, name);
}
