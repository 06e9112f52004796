import { QueueError } from '../../model/errors';
import type { KeyLack } from '../redis/transport';

const KEY =
	'"Encryption Key" in the credential (encryptionKey in the library, RESOURCE_QUEUE_ENCRYPTION_KEY for the command)';
const PREVIOUS = '"Previous Encryption Key" (previousEncryptionKey)';

const WORDS: Record<KeyLack | 'archived', [problem: string, fix: string]> = {
	missing: [
		'The queues of this namespace are encrypted, and this host has no encryption key',
		`Give the key as ${KEY}.`,
	],
	wrong: [
		'The queues of this namespace are encrypted with another key than this host has',
		`Give the right one as ${KEY}. To change the key, give the one in use as ${PREVIOUS}.`,
	],
	previousMissing: [
		'The encryption key is being changed, and this host lacks the one that was used before',
		`Give that as ${PREVIOUS} until the change is done.`,
	],
	archived: [
		'Resources in the archive are encrypted with a key that this host lacks, as after a restore from the time of another key',
		`Give that key as ${PREVIOUS}, or as the key itself if there is none. Then run "resource-queue reconcile" with it.`,
	],
	stillChanging: [
		'The encryption key cannot be changed again before the last change is done',
		'Put the keys back as they were, and wait until the console says that all is rewritten.',
	],
};

export const keyError = (why: keyof typeof WORDS): QueueError =>
	new QueueError('encryptionKey', ...WORDS[why]);
