import { ensureProgram } from '../../../scripts/lib/programs';
import { redisProgram } from '../../../scripts/lib/redis-server';

export default function installRedis(): void {
	redisProgram();
	ensureProgram('postgres');
}
