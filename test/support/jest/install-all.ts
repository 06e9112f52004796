import { ensureN8n } from '../../../scripts/lib/install-n8n';
import { ensureProgram } from '../../../scripts/lib/programs';
import { redisProgram } from '../../../scripts/lib/redis-server';

/** Installs before the first test, so that no test's time limit has to allow for it. */
export default async function installAll(): Promise<void> {
	redisProgram();
	ensureProgram('postgres');
	ensureProgram('chromium');
	await ensureN8n();
}
