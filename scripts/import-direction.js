// A lint rule: imports point one way, from the nodes down to the model.
const { dirname, relative, resolve, sep } = require('node:path');

const root = resolve(__dirname, '..');
/** Lowest first. A file may import from its own layer and those before it. */
const layers = [
	['lib/model'],
	['lib/store'],
	['lib/client'],
	['lib/api', 'lib/launch'],
	['lib'],
	['nodes', 'credentials'],
	['test', 'bench', 'scripts'],
];

function layerOf(path) {
	const inProject = `${relative(root, path).split(sep).join('/')}/`;
	return layers.findIndex((folders) => folders.some((each) => inProject.startsWith(`${each}/`)));
}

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
			const target = name.startsWith('.') ? layerOf(resolve(dirname(context.filename), name)) : -1;
			if (target > own) {
				const message = `${layers[own].join(', ')} may not import from ${layers[target].join(', ')}.`;
				context.report({ node: source, message });
			}
		}
		return {
			'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration': check,
		};
	},
};
