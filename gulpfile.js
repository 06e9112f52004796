const { globSync } = require('node:fs');
const { rm } = require('node:fs/promises');
const { join } = require('node:path');
const esbuild = require('esbuild');
const { dest, parallel, series, src } = require('gulp');

// The tests and `npm start` build into a folder of their own.
const outDir = process.env.RESOURCE_QUEUE_BUILD_DIR ?? 'dist';

function clean() {
	return rm('dist', { recursive: true, force: true });
}

/** One CommonJS file for each source file, so that n8n loads only what a node uses. */
async function compile() {
	const entryPoints = globSync('{credentials,nodes,lib}/**/*.ts').filter(
		(file) => !file.startsWith('lib/console/') && !file.endsWith('.d.ts'),
	);
	await esbuild.build({
		entryPoints,
		outbase: '.',
		outdir: outDir,
		platform: 'node',
		format: 'cjs',
		target: 'node20',
		// A lazy `import()` becomes a lazy `require()`, as it does under jest.
		supported: { 'dynamic-import': false },
	});
}

function assets() {
	// Each starts with a plain folder name, or gulp would walk the whole checkout.
	const patterns = ['icons/*.svg', 'nodes/**/*.{svg,png,node.json}', 'lib/**/*.lua'];
	return src(patterns, { base: '.', encoding: false }).pipe(dest(outDir));
}

async function webConsole() {
	await esbuild.build({
		entryPoints: { console: 'lib/console/main.tsx' },
		outdir: join(outDir, 'lib/console'),
		bundle: true,
		minify: true,
		format: 'iife',
		target: 'es2022',
		loader: { '.svg': 'dataurl' },
	});
}

module.exports = {
	compile,
	assets,
	webConsole,
	default: series(clean, parallel(compile, assets, webConsole)),
};
