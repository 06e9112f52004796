import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import manifest from '../../package.json';
import { run } from '../../scripts/lib/child';
import { packInto } from '../../scripts/lib/install-package';
import { projectRoot } from '../../scripts/lib/paths';
import { tempFolder } from '../../scripts/lib/temp';

let files: string[];

beforeAll(async () => {
	const temp = tempFolder('pack');
	const listing = await run('tar', ['-tzf', await packInto(temp.path)]);
	files = listing
		.trim()
		.split('\n')
		.map((line) => line.replace('package/', ''));
	await temp.remove();
});

test('the tarball has every file that package.json points to, and the web console', () => {
	const { main, bin, n8n } = manifest;
	const needed = [
		main,
		...Object.values(bin),
		...n8n.credentials,
		...n8n.nodes,
		'dist/lib/console/console.js',
	];

	expect(needed.filter((file) => !files.includes(file))).toEqual([]);
});

test('the tarball has every Lua script', async () => {
	const sources = await readdir(join(projectRoot, 'lib'), { recursive: true });
	const scripts = sources.filter((file) => file.endsWith('.lua')).map((file) => `dist/lib/${file}`);

	expect(scripts).not.toHaveLength(0);
	expect(files).toEqual(expect.arrayContaining(scripts));
});

test('the tarball has nothing but the build, the README and the licence', () => {
	const expected = /^(dist\/.*\.(js|json|lua|css|svg|png)|package\.json|README\.md|LICENSE)$/;

	expect(files.filter((file) => !expected.test(file))).toEqual([]);
});
