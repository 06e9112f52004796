import { blackout } from './actions/blackout';
import { flag } from './actions/flag';
import { pool } from './actions/pool';
import { queue } from './actions/queue';
import { resource } from './actions/resource';
import { run } from './actions/run';
import { slot } from './actions/slot';
import type { Subject } from './operation';

/** What the node can act on, in the order of the nodes panel. */
export const subjects: Subject[] = [resource, queue, slot, run, flag, pool, blackout];
