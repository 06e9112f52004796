import type { Pool } from 'pg';
import type { ArchiveOptions } from '../model/connection';
import { invalidInput, QueueError } from '../model/errors';
import { explainPostgresError } from './errors';
import { assertCanMigrate, migrate, readAbout, readId } from './schema';

export type Sql = <Row = object>(text: string, values?: unknown[]) => Promise<Row[]>;

const CONNECT_MS = 5000;
const QUERY_MS = 60_000;
const INT8 = 20;
/** A host that stalls must not keep a lock. Redis lets go of a resource on the word of a commit. */
const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '20s';
	SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`;

function parseUrl(text: string): URL {
	try {
		const url = new URL(text);
		// A bare / ? or # in a password would make the rest of it the host or the database, which errors name.
		if (`${url.pathname}${url.search}${url.hash}`.includes('@')) throw new TypeError();
		decodeURIComponent(url.username + url.password);
		// The driver leaves these codes as they are.
		url.pathname = url.pathname.replace(/%(2[46bc]|3[abd]|40)/gi, (code) =>
			decodeURIComponent(code),
		);
		return url;
	} catch {
		throw invalidInput(
			"The archive's URL is not valid",
			'Write it like postgres://user:password@host:5432/database, with %-codes for any # / ? % or @ in the password.',
		);
	}
}

/** The archive's PostgreSQL. It connects, and makes its tables, on first use. */
export class Database {
	/** As errors name it. */
	readonly where: string;
	private readonly url: URL;
	private pool: Promise<Pool> | undefined;
	private identity: Promise<string> | undefined;
	private isClosed = false;

	constructor(private readonly options: ArchiveOptions) {
		this.url = parseUrl(options.url);
		this.where = `${this.url.hostname}:${this.url.port || 5432}${this.url.pathname}`;
		// It would override the certificate.
		if (options.ca) this.url.searchParams.delete('sslmode');
	}

	/** Tells this archive from every other. */
	id(): Promise<string> {
		return (this.identity ??= this.using(readId)
			.then((id) => id ?? this.inTransaction(migrate))
			.catch((error: unknown) => {
				this.identity = undefined;
				throw error;
			}));
	}

	/** Like `id`, but makes no tables. Undefined if there are none yet, and this user could make them. */
	look(): Promise<string | undefined> {
		return this.using(async (sql) => {
			const about = await readAbout(sql);
			if (!about) await assertCanMigrate(sql);
			return about?.id;
		});
	}

	readonly query: Sql = async (text, values) => {
		await this.id();
		return this.using((sql) => sql(text, values));
	};

	async transaction<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
		await this.id();
		return this.inTransaction(work);
	}

	async close(): Promise<void> {
		this.isClosed = true;
		const pool = await this.pool;
		this.pool = undefined;
		// It would wait for a query that hangs.
		void pool?.end();
	}

	private inTransaction<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
		return this.using(async (sql) => {
			await sql(BEGIN);
			const result = await work(sql);
			await sql('COMMIT');
			return result;
		});
	}

	/** After any error the connection is dropped, which also rolls back. */
	private async using<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
		if (this.isClosed)
			throw new QueueError('clientClosed', 'The client is closed', 'Connect again.');
		const explain = (error: unknown): never => {
			// Another database may answer at this address next time.
			this.identity = undefined;
			throw explainPostgresError(error, this.where);
		};
		const pool = await (this.pool ??= this.openPool());
		const client = await Promise.resolve()
			.then(() => pool.connect())
			.catch(explain);
		let isSound = false;
		try {
			const result = await work((text, values) =>
				client.query(text, values).then(({ rows }) => rows, explain),
			);
			isSound = true;
			return result;
		} finally {
			client.release(!isSound);
		}
	}

	private async openPool(): Promise<Pool> {
		const { default: pg } = await import('pg');
		const { ca } = this.options;
		const pool = new pg.Pool({
			connectionString: this.url.href,
			...(ca && { ssl: { ca } }),
			application_name: 'resource-queue',
			max: 5,
			connectionTimeoutMillis: CONNECT_MS,
			query_timeout: QUERY_MS,
			keepAlive: true,
			allowExitOnIdle: true,
			types: {
				getTypeParser: (type: number) => (type === INT8 ? Number : pg.types.getTypeParser(type)),
			},
		});
		// With no listener, a broken connection would end the process. Its next query reports it.
		const ignore = (): void => undefined;
		return pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
	}
}
