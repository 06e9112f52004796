import type { Store } from '../store/store';
import type { Client } from './client';

/** For lib/client, lib/launch and lib/jobs. The lint rule keeps everyone else from the store. */
export const storeOf = (client: Client): Store => client['store'];
