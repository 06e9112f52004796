// Installs the project's dependencies when they are missing or out of date. It runs before
// anything is installed, on whatever Node the machine has, so it is plain JavaScript.
const { spawnSync } = require('node:child_process');
const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { dependencies, devDependencies } = require('../package.json');

const root = join(__dirname, '..');

function isInstalled([name, version]) {
	const manifest = join(root, 'node_modules', name, 'package.json');
	return existsSync(manifest) && JSON.parse(readFileSync(manifest, 'utf8')).version === version;
}

function npm(...args) {
	const { status } = spawnSync('npm', args, { cwd: root, stdio: 'inherit' });
	if (status !== 0) process.exit(status ?? 1);
}

if (!Object.entries({ ...dependencies, ...devDependencies }).every(isInstalled)) {
	console.log("Installing the project's dependencies (about a minute)...");
	// Their install scripts are not needed, and one of them compiles only on Node 24.
	npm('install', '--no-save', '--include=dev', '--ignore-scripts', '--loglevel=error');
}
if (!existsSync(join(root, 'node_modules/.bin/node'))) {
	console.log('Installing Node 24 inside the project, because n8n needs it...');
	npm('rebuild', 'node', '--ignore-scripts=false', '--loglevel=error');
}
