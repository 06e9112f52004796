import { existsSync } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fillOnce } from '../lib/cache';
import { run } from '../lib/child';
import { cachePath } from '../lib/paths';
import { tempFolder } from '../lib/temp';

const keyring = '/usr/share/keyrings/debian-archive-keyring.gpg';
const defaultMirror = 'http://deb.debian.org/debian';

/** The mirror that this machine uses. apt names none until it has fetched its lists. */
async function findMirror(): Promise<string> {
	const known = await run('apt-get', ['indextargets', '--format', '$(REPO_URI)', 'Label: Debian']);
	return /^\S+:\/\S+$/m.exec(known)?.[0] ?? defaultMirror;
}

/** An apt-get that knows only sid, takes nothing for installed, and writes only into `folder`. */
async function privateApt(folder: string): Promise<(...args: string[]) => Promise<string>> {
	for (const name of ['lists/partial', 'archives/partial', 'empty']) {
		await mkdir(join(folder, name), { recursive: true });
	}
	const files = {
		'sources.list': `deb [signed-by=${keyring}] ${await findMirror()} sid main\n`,
		status: '',
		'apt.conf': `
			Dir::Etc { sourcelist "${folder}/sources.list"; sourceparts "${folder}/empty"; };
			Dir::State { lists "${folder}/lists"; status "${folder}/status"; };
			Dir::Cache "${folder}";
			APT::Get::AllowUnauthenticated "false";
			APT::Install-Recommends "false";
			// The machine's hooks would act on the machine's own caches.
			#clear APT::Update;
		`.replace(/^\t+/gm, ''),
	};
	for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
	return (...args) => run('apt-get', ['-c', join(folder, 'apt.conf'), '-qq', ...args]);
}

/** Unpacks today's build of a package and all that it needs into the cache, and returns that root. */
export async function unpackFromSid(name: string): Promise<string> {
	if (!existsSync(keyring)) {
		throw new Error(`${name} comes from Debian sid, which takes apt-get and ${keyring}.`);
	}
	const temp = tempFolder('apt');
	try {
		const apt = await privateApt(temp.path);
		await apt('update', '--error-on=any');
		const plan = await apt('install', '--print-uris', name);
		const root = cachePath(name, ...(plan.match(/ \S+\.deb /g) ?? []).sort());
		return await fillOnce(root, async () => {
			await apt('install', '--download-only', name);
			const archives = join(temp.path, 'archives');
			for (const file of await readdir(archives)) {
				if (file.endsWith('.deb')) await run('dpkg', ['-x', join(archives, file), root]);
			}
		});
	} finally {
		await temp.remove();
	}
}
