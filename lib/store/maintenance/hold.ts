import { randomBytes } from 'node:crypto';
import { QueueError } from '../../model/errors';
import { loadScript } from '../scripts';
import type { Namespace } from './inspector';

export type Word = string | number | Buffer;

export const HOLD_FIELDS = ['hold', 'holder', 'holdStep', 'restoredBy'];

export const unfinishedRestore = (): QueueError =>
	new QueueError(
		'redisUnreachable',
		'The queues are being restored from a backup, or that restore was interrupted',
		'Wait for it, or run "resource-queue restore" again.',
	);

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
		new QueueError(
			'invalidInput',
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

/** Calls one of the scripts that hold a namespace; see lua/includes/hold.lua. */
export class Hold {
	private readonly token = randomBytes(9).toString('base64url');

	constructor(
		private readonly namespace: Namespace,
		private readonly work: 'backup' | 'restore',
	) {}

	async call<Answer extends unknown[]>(action: string, words: Word[] = []): Promise<Answer> {
		const { link, keys } = this.namespace;
		const { source } = loadScript(`maintenance/${this.work}`);
		const args = [source, 1, keys.catalog, this.token, action, ...words];
		const [state, ...answer] = (await link.send(
			(redis) => redis.callBuffer('eval', args),
			false,
			sizeOf(words),
		)) as Buffer[];
		if (String(state) !== 'ok') throw REFUSALS[String(state)](this.work);
		return answer as unknown as Answer;
	}

	/** The names of the keys that a backup covers, each once. */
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

export function sizeOf(words: Word[]): number {
	return words.reduce<number>((sum, word) => sum + (typeof word === 'number' ? 0 : word.length), 0);
}
