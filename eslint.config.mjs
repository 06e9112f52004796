import js from '@eslint/js';
import communityNodes from '@n8n/eslint-plugin-community-nodes';
import nodesBase from 'eslint-plugin-n8n-nodes-base';
import { defineConfig, globalIgnores } from 'eslint/config';
import typescript from 'typescript-eslint';
import importDirection from './scripts/import-direction.js';

const n8nPreset = communityNodes.configs.recommendedWithoutN8nCloudSupport;

export default defineConfig(
	globalIgnores(['dist', '.data', 'test-results']),
	{ plugins: { 'n8n-nodes-base': nodesBase } },

	{
		files: ['**/*.{js,mjs}'],
		extends: [js.configs.recommended],
		languageOptions: {
			globals: { console: 'readonly', process: 'readonly', __dirname: 'readonly' },
		},
	},
	{ files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' } },

	{
		files: ['**/*.{ts,tsx}'],
		extends: [js.configs.recommended, typescript.configs.recommended],
		plugins: { project: { rules: { 'import-direction': importDirection } } },
		rules: {
			'project/import-direction': 'error',
			'@typescript-eslint/no-unused-vars': [
				'error',
				{ argsIgnorePattern: '^_', ignoreRestSiblings: true },
			],
		},
	},
	{
		files: ['{credentials,nodes,lib,scripts}/**/*.{ts,tsx}'],
		languageOptions: {
			parserOptions: {
				projectService: true,
				tsconfigRootDir: import.meta.dirname,
			},
		},
		rules: {
			'@typescript-eslint/await-thenable': 'error',
			'@typescript-eslint/no-floating-promises': 'error',
			'@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
		},
	},

	// n8n's rules for community nodes, as its own `n8n-node lint` sets them without cloud support.
	{
		files: ['{credentials,nodes}/**/*.ts'],
		extends: [n8nPreset],
		rules: { 'no-console': 'error' },
	},
	{
		files: ['credentials/**/*.ts'],
		rules: {
			...nodesBase.configs.credentials.rules,
			// Off in n8n's own set-up: it asks for a page name on n8n's site, not an address.
			'n8n-nodes-base/cred-class-field-documentation-url-miscased': 'off',
			// Off in n8n's own set-up: the preset's credential-password-field replaces it.
			'n8n-nodes-base/cred-class-field-type-options-password-missing': 'off',
		},
	},
	{
		files: ['nodes/**/*.ts'],
		rules: {
			...nodesBase.configs.nodes.rules,
			// Off in n8n's own set-up: these two ask for the literal 'main', which the preset forbids.
			'n8n-nodes-base/node-class-description-inputs-wrong-regular-node': 'off',
			'n8n-nodes-base/node-class-description-outputs-wrong': 'off',
			// Off in n8n's own set-up: a limit may have a true maximum.
			'n8n-nodes-base/node-param-type-options-max-value-present': 'off',
		},
	},
	{
		files: ['package.json', 'nodes/**/*.node.json'],
		extends: [n8nPreset],
		languageOptions: {
			parser: typescript.parser,
			parserOptions: { extraFileExtensions: ['.json'] },
		},
		rules: {
			...nodesBase.configs.community.rules,
			// The queue runs on BullMQ and ioredis, so the package is for self-hosted n8n.
			'@n8n/community-nodes/no-runtime-dependencies': 'off',
			// `prepare` builds the package when it is installed from a git URL.
			'@n8n/community-nodes/no-forbidden-lifecycle-scripts': 'off',
			// The one override lets n8n-workflow, installed here for its types, sit beside zod 4.
			'@n8n/community-nodes/no-overrides-field': 'off',
			// The project has no e-mail address or home page to give yet.
			'@n8n/community-nodes/valid-author': 'off',
			'@n8n/community-nodes/require-homepage': 'off',
		},
	},
);
