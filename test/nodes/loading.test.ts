import { join } from 'node:path';
import manifest from '../../package.json';
import { run } from '../../scripts/lib/child';
import { installPackage } from '../../scripts/lib/install-package';
import { n8nModules } from '../../scripts/lib/paths';
import { tempFolder } from '../../scripts/lib/temp';

/** Loads the files as n8n does at its start, and prints each file that came with them. */
const load = `
	require('n8n-workflow');
	require('n8n-core');
	const before = new Set(Object.keys(require.cache));
	for (const file of process.argv.slice(1)) new (Object.values(require(file))[0])();
	console.log(Object.keys(require.cache).filter((file) => !before.has(file)).join('\\n'));
`;

test("loading the nodes at n8n's start pulls in no library", async () => {
	const temp = tempFolder('loading');
	const folder = join(temp.path, 'package');
	await installPackage(folder);
	const files = [...manifest.n8n.credentials, ...manifest.n8n.nodes];
	const paths = files.map((file) => join(folder, file));
	const output = await run(process.execPath, ['-e', load, ...paths], {
		env: { NODE_PATH: n8nModules },
	}).finally(() => temp.remove());

	expect(files.filter((file) => !output.includes(file))).toEqual([]);
	expect(output.split('\n').filter((file) => file.includes('node_modules'))).toEqual([]);
});
