import { randomBytes } from 'node:crypto';
import { invalidInput, QueueError } from '../../model/errors';
import { unfinishedRestore } from '../core/refusals';
import { Script } from '../redis/scripts';
import { readProcessId } from '../redis/server';
import { sizeOf } from '../redis/transport';
import type { Namespace } from './inspector';

const SCRIPTS = {
	backup: new Script('maintenance/backup', { raw: true }),
	restore: new Script('maintenance/restore', { raw: true }),
};

export type Word = string | number | Buffer;

export const FREEZE_FIELDS = ['hold', 'holder', 'holdStep', 'restoredBy'];

/** Receipts, sign-ins, consoles' addresses and what is known of this server are not data, and no backup has them. */
export const isData = (name: string): boolean =>
	!/^(receipt|session|wrong|trusted|consoles|jobErrors|replicated)(:|$)/.test(name);

export const notEmpty = (): QueueError =>
	new QueueError(
		'conflict',
		'The namespace already holds data, so nothing was restored',
		'Restore into another namespace, or add --replace to delete that data.',
	);

const REFUSALS: Record<string, (work: string) => QueueError> = {
	restoring: unfinishedRestore,
	notEmpty,
	busy: () =>
		new QueueError('conflict', 'A backup of this namespace is under way', 'Wait for it to end.'),
	empty: () =>
		invalidInput(
			'The namespace has never held a queue, so there is nothing to back up',
			'Check the address, the database number and the namespace.',
		),
	lost: (work) =>
		new QueueError(
			'conflict',
			`The ${work} lost its hold on the namespace: it stalled, Redis restarted or failed over, or another restore began`,
			'Run it again.',
		),
};

/** Calls one of the scripts that freeze a namespace; see modules/freeze.lua. */
export class Freeze {
	private readonly token = randomBytes(9).toString('base64url');

	constructor(
		private readonly namespace: Namespace,
		private readonly work: 'backup' | 'restore',
	) {}

	async call<Answer extends unknown[]>(action: string, words: Word[] = []): Promise<Answer> {
		const { connection, keys } = this.namespace;
		const { source } = SCRIPTS[this.work].code;
		const [state, ...answer] = (await connection.send(
			async (redis) => {
				const holder = `${this.token} ${await readProcessId(redis, keys.replicated)}`;
				return redis.callBuffer('eval', [source, 1, keys.catalog, holder, action, ...words]);
			},
			{ bytes: sizeOf(words) },
		)) as Buffer[];
		if (String(state) !== 'ok') throw REFUSALS[String(state)](this.work);
		return answer as unknown as Answer;
	}

	/** The names of the namespace's keys, each once. */
	async *names(): AsyncGenerator<string[]> {
		const seen = new Set<string>();
		let cursor = '0';
		do {
			const [next, names] = await this.call<[Buffer, Buffer[]]>('names', [cursor]);
			yield names.map(String).filter((name) => !seen.has(name) && seen.add(name));
			cursor = String(next);
		} while (cursor !== '0');
	}
}
