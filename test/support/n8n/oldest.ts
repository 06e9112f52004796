import { join } from 'node:path';
import { readN8nVersion } from '../../../nodes/shared/n8n/version';
import { n8nModules } from '../../../scripts/lib/paths';
import oldest from '../../../scripts/n8n-oldest/package.json';

/** Whether the tests run on the oldest n8n that the nodes accept. */
export const onOldestN8n =
	readN8nVersion(join(n8nModules, 'n8n/bin/n8n')) === oldest.dependencies.n8n;
