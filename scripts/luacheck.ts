import { spawnSync } from 'node:child_process';
import { ensureProgram } from './lib/programs';

const { status } = spawnSync(ensureProgram('luacheck'), ['--quiet', 'lib'], { stdio: 'inherit' });
process.exitCode = status ?? 1;
