/**
 * What the page and the server agree on. Types only: import it with `import type`.
 *
 * - The shell has `<div id="app" data-api="…" data-instance-url="…">`. `data-api` is an address,
 *   relative to the page, with no closing slash. `data-instance-url` is n8n's address, or empty.
 * - A route named `queues/list` is `POST <data-api>/queues/list`, with its `input` as a JSON body
 *   and `Authorization: Bearer <token>`. It answers 200 with its `output` as JSON.
 * - Anything else answers with an `ApiFailure`; 401 means "sign in again".
 * - The token of `session/start` stands in for the password. Keep it in `history.state`, which
 *   survives a reload inside n8n's sandbox, and never in the address, which people copy.
 * - Dates are ISO text with a zone. Nothing is pushed: poll for live updates.
 * - The page may load nothing from elsewhere: images and fonts must be `data:` or `blob:`.
 */
import type { WhereInput } from '../model/conditions';
import type { ErrorCode } from '../model/errors';
import type { EditInput } from '../model/operations';
import type { QueueInfo, QueueSettingsInput, QueueStatistics } from '../model/queue';
import type { AuditEntry, HistoryEntry, Resource } from '../model/resource';

export interface ApiFailure {
	error: {
		code: ErrorCode | 'unauthorized' | 'forbidden' | 'tooManyAttempts' | 'notFound' | 'internal';
		/** What happened and what to do, ready to show. */
		message: string;
		problem: string;
		fix: string;
	};
}

export type Role = 'viewer' | 'producer' | 'worker' | 'manager';
/** viewer: read. producer: add. worker: add, work. manager: all but admin. The admin: all. */
export type Permission = 'read' | 'add' | 'work' | 'manage' | 'admin';

export interface Identity {
	name: string;
	role: Role | 'admin';
	permissions: Permission[];
	/** null is every queue. A limited key cannot change pools, flags or blackouts. */
	queues: string[] | null;
}

export interface KeyInfo {
	id: string;
	name: string;
	role: Role;
	queues: string[] | null;
	createdAt: string;
	lastUsedAt: string | null;
}

/** `launchConditions` holds the IDs of the conditions that use the queue. */
export type QueueRow = QueueInfo & { launchConditions: string[] };

export interface Forecast {
	/** Open resources. */
	remaining: number;
	/** Resources finished per minute, lately. */
	perMinute: number;
	/** null when nothing is open, or nothing has finished lately. */
	finishAt: string | null;
}

/** The query of both `import/…` routes. Their body is the file or the pasted text itself. */
export interface ImportQuery {
	/** Left out, it is told from `fileName`. Pasted JSON is `json`. */
	format?: 'json' | 'jsonl' | 'csv' | 'xlsx';
	fileName?: string;
	/** Left out, the first sheet with data. */
	sheet?: string;
	/** From 1. Left out, title rows are passed over; 0 says that there is no header. */
	headerRow?: number;
	/** The viewer's time zone, for dates that have none. */
	zone?: string;
	/** Each of these names the column that fills the field. Tags are split at commas. */
	reference?: string;
	priority?: string;
	tags?: string;
	group?: string;
	notBefore?: string;
	dueBy?: string;
	expiresAt?: string;
	/** Columns to leave out of the value; repeat the parameter for each. */
	omit?: string[];
}

export interface ImportPreview {
	format: 'json' | 'jsonl' | 'csv' | 'xlsx';
	sheets: string[];
	sheet: string | null;
	headerRow: number | null;
	/** What a mapping can name. For JSON, the top-level fields of the values. */
	columns: string[];
	/** How many resources the file holds. */
	total: number;
	/** The first 20. `cells` is in the order of `columns`; `value` is before any `omit`. */
	rows: Array<{ row: number; cells: string[]; value: unknown }>;
	/** Rows that will not be imported, such as a title, as sentences to show. */
	notes: string[];
}

type Nothing = Record<string, never>;
type InQueue = { queue: string };
type OneResource = { queue: string; id: string };
/** Stands for a type of lib/model/launch*, until those are there. */
type Launch = unknown;

export interface Routes {
	/** Needs no token. `password` is the admin password or a key. 429 after repeated wrong ones. */
	'session/start': {
		input: { password: string };
		output: { token: string; expiresAt: string; identity: Identity };
	};
	'session/get': { input: Nothing; output: Identity };
	'session/end': { input: Nothing; output: Nothing };

	'queues/list': { input: Nothing; output: { queues: QueueRow[] } };
	'queues/get': { input: InQueue; output: QueueRow };
	/** A name in use is a `conflict`. */
	'queues/create': { input: InQueue & QueueSettingsInput; output: QueueInfo };
	/** Changes only the settings given; `paused` is one. */
	'queues/update': { input: InQueue & QueueSettingsInput; output: QueueInfo };
	'queues/delete': { input: InQueue; output: QueueInfo };
	'queues/statistics': {
		input: InQueue & { stepMinutes?: number; steps?: number };
		output: QueueStatistics & { forecast: Forecast };
	};

	/**
	 * Any status, unless `where` names one. A search stops after `maxScanned` (default 20,000) with
	 * what it has: go on with `after: cursor` until the page is full or `cursor` is null. With only
	 * a status in `where`, `offset` jumps to any page at once. `limit`: default 50, at most 1,000.
	 */
	'resources/list': {
		input: InQueue & {
			where?: WhereInput;
			limit?: number;
			offset?: number;
			after?: string;
			reverse?: boolean;
			maxScanned?: number;
		};
		output: { resources: Resource[]; cursor: string | null; scanned: number };
	};
	'resources/count': { input: InQueue & { where?: WhereInput }; output: { count: number } };
	'resources/get': { input: OneResource; output: { resource: Resource; history: HistoryEntry[] } };
	/** Give `expectedVersion`: a save over a newer change is then a `conflict`. */
	'resources/edit': { input: OneResource & EditInput; output: Resource };
	'resources/requeue': { input: OneResource; output: Resource };
	'resources/release': { input: OneResource; output: Resource };
	'resources/delete': { input: OneResource; output: { deleted: boolean } };
	/** One step. Repeat with `after: cursor` until it is null, and add up the numbers. */
	'resources/bulk': {
		input: InQueue & {
			action: 'requeue' | 'release' | 'delete';
			where: WhereInput;
			after?: string;
			maxScanned?: number;
		};
		output: { done: number; skipped: number; scanned: number; cursor: string | null };
	};
	/** Answers with the file itself. `index` is its position in the resource's `files`. */
	'resources/file': { input: OneResource & { index: number }; output: Blob };
	/** Answers with the file itself. */
	'resources/export': {
		input: InQueue & { format: 'csv' | 'json'; where?: WhereInput };
		output: Blob;
	};

	/** `input` goes in the query; send the body as `application/octet-stream`. */
	'import/preview': { input: ImportQuery; output: ImportPreview };
	'import/add': { input: InQueue & ImportQuery; output: { added: number; duplicates: number } };

	'conditions/list': { input: { queue?: string }; output: { conditions: Launch[] } };
	'conditions/run-now': { input: { id: string }; output: Nothing };
	/** Stops the condition's live runs. */
	'conditions/stop': { input: { id: string }; output: Nothing };
	'conditions/history': { input: { id?: string; limit?: number }; output: { runs: Launch[] } };
	/** A workflow with a trigger on the queue, to paste into n8n's editor or save as a file. */
	'conditions/workflow': { input: InQueue; output: { workflow: Record<string, unknown> } };
	'pools/list': { input: Nothing; output: { pools: Launch[] } };
	'pools/set': { input: Launch; output: Launch };
	'pools/delete': { input: { name: string }; output: { deleted: boolean } };
	'flags/list': { input: Nothing; output: { flags: Launch[] } };
	'flags/set': { input: Launch; output: Launch };
	'flags/delete': { input: { name: string }; output: { deleted: boolean } };
	'blackouts/list': { input: Nothing; output: { blackouts: Launch[] } };
	'blackouts/set': { input: Launch; output: Launch };
	'blackouts/delete': { input: { name: string }; output: { deleted: boolean } };

	'keys/list': { input: Nothing; output: { keys: KeyInfo[] } };
	/** `secret` is shown this once. */
	'keys/create': {
		input: { name: string; role: Role; queues?: string[] | null };
		output: { key: KeyInfo; secret: string };
	};
	'keys/revoke': { input: { id: string }; output: { revoked: boolean } };
	/** Newest first. Go on with `before: cursor`. */
	'audit/list': {
		input: { queue?: string; limit?: number; before?: string };
		output: { entries: AuditEntry[]; cursor: string | null };
	};
}

export type RouteName = keyof Routes;
export type Input<Name extends RouteName> = Routes[Name]['input'];
export type Output<Name extends RouteName> = Routes[Name]['output'];
