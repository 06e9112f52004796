import { RuleTester } from 'eslint';
import { join } from 'node:path';
import rule from '../../scripts/import-direction';
import { projectRoot } from '../../scripts/lib/paths';

const inFile = (path: string, code: string) => ({
	name: `${path}: ${code}`,
	filename: join(projectRoot, path),
	code,
});

new RuleTester().run('imports point one way', rule, {
	valid: [
		inFile('nodes/A/a.js', "import 'n8n-workflow'; import '../../lib'"),
		inFile('lib/launch/a.js', "import '../client/queue'"),
		inFile('lib/store/deep/a.js', "import '../launch'"),
	],
	invalid: [
		inFile('lib/model/a.js', "import '../store/keys'"),
		inFile('lib/store/a.js', "export * from '../client'"),
		inFile('lib/client/a.js', "import('../launch/worker')"),
		inFile('lib/launch/a.js', "import '../api/errors'"),
		inFile('lib/index.js', "import '../nodes/shared/run'"),
		inFile('lib/api/a.js', "import 'n8n-workflow'"),
		inFile('lib/api/a.js', "import '../store/store'"),
		inFile('lib/cli/a.js', "import '../client/store-of'"),
		inFile('nodes/A/a.js', "import('../../lib/store/core/records')"),
	].map((each) => ({ ...each, errors: 1 })),
});
