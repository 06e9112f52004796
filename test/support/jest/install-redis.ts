import { ensureProgram } from '../../../scripts/lib/programs';

export default function installRedis(): void {
	ensureProgram('redis');
}
