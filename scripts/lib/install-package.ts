import { cp, mkdir, readFile, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fillOnce } from './cache';
import { run } from './child';
import { cachePath, packageName, projectRoot } from './paths';
import { tempFolder } from './temp';

type Manifest = Record<string, unknown>;

async function readManifest(folder: string): Promise<Manifest> {
	return JSON.parse(await readFile(join(folder, 'package.json'), 'utf8')) as Manifest;
}

function writeManifest(folder: string, manifest: Manifest): Promise<void> {
	return writeFile(join(folder, 'package.json'), JSON.stringify(manifest, null, 2));
}

/** Builds into `folder`, not the checkout's dist, and returns the path of the `npm pack` tarball. */
export async function packInto(folder: string): Promise<string> {
	const tasks = ['compile', 'assets', 'webConsole'];
	await run(process.execPath, ['node_modules/gulp/bin/gulp.js', ...tasks], {
		label: 'The build',
		cwd: projectRoot,
		env: { ...process.env, RESOURCE_QUEUE_BUILD_DIR: join(folder, 'dist') },
	});

	for (const name of await readdir(projectRoot)) {
		if (/^(README|LICENSE)/.test(name)) await cp(join(projectRoot, name), join(folder, name));
	}
	const manifest = await readManifest(projectRoot);
	// Without its scripts, because `npm pack` would build again through `prepare`.
	await writeManifest(folder, { ...manifest, scripts: {} });
	await run('npm', ['pack', '--quiet'], { cwd: folder });
	return join(folder, `${packageName}-${String(manifest.version)}.tgz`);
}

/** Installs runtime dependencies with the flags of n8n's installer, once for each set of them. */
async function installDependencies(dependencies: unknown): Promise<string> {
	const folder = cachePath('dependencies', JSON.stringify(dependencies));
	await fillOnce(folder, async () => {
		await writeManifest(folder, { dependencies });
		const flags = ['--bin-links=false', '--install-strategy=shallow', '--ignore-scripts=true'];
		await run('npm', ['install', ...flags, '--package-lock=false'], { cwd: folder });
	});
	return join(folder, 'node_modules');
}

async function link(target: string, path: string): Promise<void> {
	await mkdir(dirname(path), { recursive: true });
	await rm(path, { recursive: true, force: true });
	await symlink(target, path);
}

/**
 * Puts the package in `folder` as n8n's installer would: the tarball unpacked, and its runtime
 * dependencies alone. The folder must be outside the checkout, or the package would find the
 * checkout's node_modules before n8n's.
 */
export async function installPackage(folder: string): Promise<void> {
	const staging = tempFolder('pack');
	try {
		const tarball = await packInto(staging.path);
		await rm(folder, { recursive: true, force: true });
		await mkdir(folder, { recursive: true });
		await run('tar', ['-xzf', tarball, '-C', folder, '--strip-components=1']);
	} finally {
		await staging.remove();
	}
	const { dependencies } = await readManifest(folder);
	await link(await installDependencies(dependencies), join(folder, 'node_modules'));
}

/** Makes the n8n with this user folder load the installed package as a community package. */
export function addPackageToN8n(packageFolder: string, userFolder: string): Promise<void> {
	return link(packageFolder, join(userFolder, '.n8n/nodes/node_modules', packageName));
}
