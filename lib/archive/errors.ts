import { messageOf, QueueError } from '../model/errors';

const SETTINGS =
	'the archive\'s settings: "Archive" in the credential, or archive.url in the library';

export const archiveNotSet = (): QueueError =>
	new QueueError(
		'archiveNotSet',
		'Finished resources of this namespace are in an archive that this host has no settings for, so its answer would be incomplete',
		`Give it ${SETTINGS}.`,
	);

export const otherArchive = (where: string): QueueError =>
	new QueueError(
		'archiveError',
		`PostgreSQL at ${where} is not the archive that this namespace uses`,
		'Give this host the same archive as the others. If that is lost for good, run "resource-queue reconcile --replace".',
	);

const CHECK_LOGIN = `Check the user and the password in ${SETTINGS}.`;

/** By PostgreSQL's SQLSTATE. */
const FIXES: Array<[code: RegExp, fix: string]> = [
	[/^28/, CHECK_LOGIN],
	[/^3D/, 'Create that database, or name another.'],
	[
		/^42501/,
		'Let this user create a schema in the database, or make it the owner of the schema resource_queue.',
	],
	[/^53100/, 'Give PostgreSQL more disk space. Finished resources wait in Redis meanwhile.'],
	[/^25006/, 'Name the primary, not a read-only replica.'],
];
/** By the driver's own words, where PostgreSQL answers but no connection comes of it. */
const DRIVER_FIXES: Array<[cause: RegExp, fix: string]> = [
	[/^SASL/, CHECK_LOGIN],
	[
		/support SSL|certificate/i,
		'Check "Archive TLS" and "Archive CA Certificate" in the credential, or sslmode and sslrootcert in the URL.',
	],
];
/** Connection faults, shutdowns, timeouts and too many clients. */
const AWAY = /^(08|57|55P03|25P03|53300)/;

/** No message of the driver's repeats the URL, which holds the password. */
export function explainPostgresError(error: unknown, where: string): QueueError {
	if (error instanceof QueueError) return error;
	const { code = '', severity } = error as { code?: string; severity?: string };
	const cause = messageOf(error) || code;
	const fix =
		severity && !AWAY.test(code)
			? (FIXES.find(([pattern]) => pattern.test(code))?.[1] ?? "See PostgreSQL's log.")
			: DRIVER_FIXES.find(([pattern]) => pattern.test(cause))?.[1];
	if (fix) return new QueueError('archiveError', `The archive at ${where} refuses (${cause})`, fix);
	return new QueueError(
		'archiveUnreachable',
		`The archive at ${where} cannot be reached (${cause})`,
		'Check that PostgreSQL runs there. Queue work goes on meanwhile, and finished resources wait in Redis.',
	);
}
