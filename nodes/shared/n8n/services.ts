// What this package takes from the services of the n8n process. Each of these throws outside n8n.
import type { ExecutionStatus, WorkflowExecuteMode } from 'n8n-workflow';
import { isExecutionId, requireFromN8n } from './internals';

const IDS_PER_QUERY = 900;

export function serviceOf<Service>(module: string, name: string): Service {
	const { Container } = requireFromN8n('@n8n/di') as { Container: { get(type: unknown): Service } };
	return Container.get((requireFromN8n(module) as Record<string, unknown>)[name]);
}

export interface ExecutionRow {
	status: ExecutionStatus;
	workflowId: string;
	mode: WorkflowExecuteMode;
}

interface Query {
	select(column: string, alias: string): Query;
	addSelect(column: string, alias: string): Query;
	where(condition: string, parameters: object): Query;
	getRawMany(): Promise<Array<ExecutionRow & { id: number }>>;
}

/** By ID, without their data. A deleted execution is left out. */
export async function readExecutionRows(
	executionIds: string[],
): Promise<Map<string, ExecutionRow>> {
	const [ids, rows] = [executionIds.filter(isExecutionId), new Map<string, ExecutionRow>()];
	for (let start = 0; start < ids.length; start += IDS_PER_QUERY) {
		const page = await serviceOf<{ createQueryBuilder(alias: string): Query }>(
			'@n8n/db',
			'ExecutionRepository',
		)
			.createQueryBuilder('execution')
			.select('execution.id', 'id')
			.addSelect('execution.status', 'status')
			.addSelect('execution.workflowId', 'workflowId')
			.addSelect('execution.mode', 'mode')
			.where('execution.id IN (:...ids)', { ids: ids.slice(start, start + IDS_PER_QUERY) })
			.getRawMany();
		for (const row of page) rows.set(String(row.id), row);
	}
	return rows;
}

export interface Job {
	data: { executionId?: string; mcpSessionId?: string };
}

/** The Bull queue from which a worker of n8n's queue mode takes executions. */
export interface JobQueue {
	/** One entry for each of the loops that take jobs. */
	processing: object;
	paused?: unknown;
	closing?: unknown;
	getActive(): Promise<Array<Job | null>>;
	/** Takes the next job, without waiting for one. */
	moveToActive(): Promise<Job | null>;
	processJob(job: Job, takeNoNext: true): Promise<unknown>;
}

/** Undefined unless this process is a worker. */
export function workerQueue(): JobQueue | undefined {
	const { instanceType } = serviceOf<{ instanceType: string }>('n8n-core', 'InstanceSettings');
	if (instanceType !== 'worker') return undefined;
	const scaling = serviceOf<{ defaultQueue?: JobQueue; queue?: JobQueue }>(
		'../dist/scaling/scaling.service',
		'ScalingService',
	);
	return scaling.defaultQueue ?? scaling.queue;
}

/** What holds executions to the concurrency limit in regular mode. */
export interface ConcurrencyControl {
	isEnabled: boolean;
	limits: Map<string, number>;
	/** With the executions that wait for a slot, in order. */
	queues?: Map<string, { queue: unknown[] }>;
	release(slot: { mode: 'webhook' }): void;
	throttle(slot: { mode: 'webhook'; executionId: string }): Promise<void>;
}

export const concurrencyControl = (): ConcurrencyControl =>
	serviceOf('../dist/concurrency/concurrency-control.service', 'ConcurrencyControlService');
