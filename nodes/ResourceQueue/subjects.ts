import { queue } from './actions/queue';
import { resource } from './actions/resource';
import type { Subject } from './operation';

/** What the node can act on, in the order of the nodes panel. */
export const subjects: Subject[] = [resource, queue];
