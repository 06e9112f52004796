// Reads rows of n8n's own database. Each function gives undefined if that cannot be done just now,
// or in this version of n8n.
import type { IWorkflowSettings } from 'n8n-workflow';
import { serviceOf } from './services';

interface Query<Row> {
	select(columns: string[]): Query<Row>;
	whereInIds(ids: string[]): Query<Row>;
	getMany(): Promise<Row[]>;
}

export interface WorkflowRow {
	id: string;
	name: string;
	settings?: IWorkflowSettings | null;
	activeVersionId?: string | null;
}

/** `data` is encrypted, and only serves to tell that the credential has changed. */
export type CredentialRow = { id: string; data: string };

async function readRows<Row extends { id: string }>(
	repository: string,
	columns: Array<keyof Row & string>,
	ids: string[],
): Promise<Map<string, Row> | undefined> {
	if (ids.length === 0) return new Map();
	try {
		const rows = await serviceOf<{ createQueryBuilder(alias: string): Query<Row> }>(
			'@n8n/db',
			repository,
		)
			.createQueryBuilder('entry')
			.select(columns.map((column) => `entry.${column}`))
			.whereInIds([...new Set(ids)])
			.getMany();
		return new Map(rows.map((row) => [row.id, row]));
	} catch {
		return undefined;
	}
}

export const readWorkflows = (ids: string[]): Promise<Map<string, WorkflowRow> | undefined> =>
	readRows<WorkflowRow>('WorkflowRepository', ['id', 'name', 'settings'], ids);

export const readCredentials = (ids: string[]): Promise<Map<string, CredentialRow> | undefined> =>
	readRows<CredentialRow>('CredentialsRepository', ['id', 'data'], ids);

export async function isPublished(id: string): Promise<boolean | undefined> {
	const rows = await readRows<WorkflowRow>('WorkflowRepository', ['id', 'activeVersionId'], [id]);
	return rows && Boolean(rows.get(id)?.activeVersionId);
}

/** Those of the workflows that this n8n has. */
export async function existingWorkflows(ids: string[]): Promise<string[] | undefined> {
	const rows = await readWorkflows(ids);
	return rows && [...rows.keys()];
}
