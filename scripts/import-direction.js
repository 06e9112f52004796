// A lint rule: imports point one way, from the nodes down to the model.
const { dirname, relative, resolve, sep } = require('node:path');

const root = resolve(__dirname, '..');
/** Lowest first. A file may import from its own layer and those before it. */
const layers = [
	['lib/model'],
	['lib/archive'],
	['lib/store'],
	['lib/import'],
	['lib/jobs'],
	['lib/client'],
	['lib/launch'],
	['lib/api'],
	['lib'],
	['nodes', 'credentials'],
	['test', 'bench', 'scripts'],
];

/** All others go through the client. */
const store = ['lib/store', 'lib/archive', 'lib/client/store-of'];
const storeUsers = [
	'lib/archive',
	'lib/store',
	'lib/client',
	'lib/launch',
	'lib/jobs',
	'test',
	'bench',
];

function isIn(folders, path) {
	const inProject = `${relative(root, path).split(sep).join('/')}/`;
	return folders.some((each) => inProject.startsWith(`${each}/`));
}

const layerOf = (path) => layers.findIndex((folders) => isIn(folders, path));

module.exports = {
	meta: { type: 'problem', schema: [] },
	create(context) {
		const own = layerOf(context.filename);
		const inLib = own <= layerOf(resolve(root, 'lib'));

		function check({ source }) {
			const name = source?.value;
			if (typeof name !== 'string') return;
			if (inLib && /^(n8n|@n8n\/)/.test(name)) {
				context.report({ node: source, message: 'lib imports nothing from n8n.' });
			}
			if (!name.startsWith('.')) return;
			const path = resolve(dirname(context.filename), name);
			const target = layerOf(path);
			if (target > own) {
				const message = `${layers[own].join(', ')} may not import from ${layers[target].join(', ')}.`;
				context.report({ node: source, message });
			} else if (isIn(store, path) && !isIn(storeUsers, context.filename)) {
				context.report({ node: source, message: 'Reach the store through the client.' });
			}
		}
		return {
			'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration': check,
		};
	},
};
