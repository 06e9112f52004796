// Lets this file and the global set-up files import TypeScript.
require('tsx/cjs');
const { availableParallelism } = require('node:os');
const { join } = require('node:path');
const { n8nModules } = require('./scripts/lib/paths');

const common = {
	roots: ['<rootDir>/test'],
	testEnvironment: '<rootDir>/test/support/jest/environment.ts',
	setupFiles: ['<rootDir>/test/support/jest/expose-servers.ts'],
	transform: {
		'\\.tsx?$': ['@swc/jest', { jsc: { target: 'es2023' }, module: { type: 'commonjs' } }],
	},
};
const needN8n = '/test/(nodes|e2e|browser|faults)/';

module.exports = {
	testTimeout: 120_000,
	// Much of the time is spent waiting, so two cores carry two files at once.
	maxWorkers: Math.max(2, Math.floor(availableParallelism() / 2)),
	testSequencer: '<rootDir>/test/support/jest/sequencer.ts',
	projects: [
		{
			...common,
			displayName: 'redis',
			testRegex: '\\.test\\.ts$',
			testPathIgnorePatterns: [`<rootDir>${needN8n}`],
			globalSetup: '<rootDir>/test/support/jest/install-redis.ts',
		},
		{
			...common,
			displayName: 'n8n',
			testRegex: `${needN8n}.*\\.test\\.ts$`,
			globalSetup: '<rootDir>/test/support/jest/install-all.ts',
			// The engine is that of the installed n8n. It cannot be a dependency of ours, because
			// it needs zod 3 where we have zod 4.
			moduleNameMapper: { '^(n8n-core|n8n-workflow|@n8n/di)$': join(n8nModules, '$1') },
			modulePaths: [n8nModules],
		},
	],
};
