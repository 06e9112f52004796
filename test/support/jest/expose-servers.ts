import { liveChildren } from '../../../scripts/lib/child';

// Each test file has its own copy of every module. The environment can reach only its globals.
Object.assign(globalThis, { liveChildren });
