import { queueNameKey } from '../../model/queue';

type QueueKey = 'values' | 'files' | 'totals' | 'failures' | 'reasons' | 'references' | 'shared';

/** The names that TypeScript needs. All are in modules/keys.lua and layout.ts. */
export class Keys {
	readonly prefix: string;
	readonly catalog: string;
	readonly titles: string;
	readonly signals: string;
	readonly audit: string;
	readonly copies: string;
	readonly replicated: string;
	readonly blackouts: string;
	readonly jobErrors: string;
	/** The `prefix` option of our BullMQ queues. */
	readonly bullPrefix: string;

	constructor(readonly namespace: string) {
		// Escaped, so that no namespace can end the hash tag or act as a key pattern.
		this.prefix = `rq:{${encodeURIComponent(namespace).replaceAll('*', '%2A')}}:`;
		this.catalog = `${this.prefix}catalog`;
		this.titles = `${this.prefix}titles`;
		this.signals = `${this.prefix}signals`;
		this.audit = `${this.prefix}audit`;
		this.copies = `${this.prefix}copies`;
		this.replicated = `${this.prefix}replicated`;
		this.blackouts = `${this.prefix}launch:blackouts`;
		this.jobErrors = `${this.prefix}jobErrors`;
		this.bullPrefix = `${this.prefix}bull`;
	}

	ofQueue(queueId: string, name: QueueKey): string {
		return `${this.prefix}${queueId}:${name}`;
	}
}

/** Messages on the signals channel. A resource's ID is the topic of its own changes. */
export const topics = {
	/** A queue was created, changed or deleted. */
	queues: 'queues',
	/** A key was revoked, or a session was ended. */
	access: 'access',
	/** Something became ready, or will sooner than was known. Sent once after a take finds too little. */
	ready: (queueName: string): string => `ready:${queueNameKey(queueName)}`,
	/** One of the run's waits for a named slot may be over. */
	slots: (runId: string): string => `slots:${runId}`,
	/** Any change. Sent once after a script sets `watchChanges` on the queue. */
	changed: (queueName: string): string => `changed:${queueNameKey(queueName)}`,
};
