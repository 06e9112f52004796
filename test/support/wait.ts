export { setTimeout as sleep } from 'node:timers/promises';
export { waitFor, type WaitOptions } from '../../scripts/lib/wait';
