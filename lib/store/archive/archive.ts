import { Database } from '../../archive/database';
import { archiveNotSet, otherArchive } from '../../archive/errors';
import { findQueue, type QueueIdentity } from '../../archive/queues';
import type { ArchiveOptions } from '../../model/connection';

/** How many of a queue's resources are in the archive. Scripts leave it out while there are none. */
export type Archived = Record<'completed' | 'failed', number>;

/** This host's way to the archive, if it has the settings. */
export class Archive {
	private readonly own: Database | undefined;

	constructor(
		options: ArchiveOptions | undefined,
		readonly namespace: string,
	) {
		this.own = options && new Database(options);
	}

	get isSet(): boolean {
		return this.own !== undefined;
	}

	get database(): Database {
		if (!this.own) throw archiveNotSet();
		return this.own;
	}

	/** Of a queue that has resources in the archive. */
	async keyOf(queue: QueueIdentity): Promise<number> {
		const found = await findQueue(this.database.query, this.namespace, queue);
		if (!found) throw otherArchive(this.database.where);
		return found.key;
	}

	async close(): Promise<void> {
		await this.own?.close();
	}
}
