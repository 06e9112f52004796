import type { Client } from '../client/client';
import { storeOf } from '../client/store-of';
import {
	blackoutSchema,
	flagSchema,
	poolSchema,
	runHistorySchema,
	stopSchema,
	type Blackout,
	type BlackoutInput,
	type Expected,
	type Flag,
	type FlagInput,
	type Pool,
	type PoolInput,
	type RunHistoryInput,
	type StopInput,
} from '../model/launch-controls';
import type { LaunchConditionStatus, RunRecord } from '../model/launch-status';
import { parse } from '../model/parse';
import * as controls from '../store/launch/controls';
import { readRunHistory } from '../store/launch/history';
import type { Store } from '../store/store';
import { cancelRunNow, runNow } from './run-now';
import { listConditions } from './status';
import { stopCondition, stopRun, stopWorkflow } from './stopping';

/** Looks at and steers the launch conditions of a namespace: `new Launches(client)`. */
export class Launches {
	private readonly store: Store;

	constructor(private readonly client: Client) {
		this.store = storeOf(client);
	}

	/** The active conditions, by workflow name. */
	listConditions(): Promise<LaunchConditionStatus[]> {
		return listConditions(this.store);
	}

	/**
	 * Starts one run whatever the hour, flags, chain, cooldown or back-off. It still waits for a slot
	 * and for the rate limit. Throws `conditionNotFound`, or `conflict` if there is nothing to run on.
	 * False if it only repeats a request that still waits, or that was made a moment ago.
	 */
	runNow(conditionId: string): Promise<boolean> {
		return runNow(this.client, conditionId);
	}

	/** False if no Run Now was waiting. */
	cancelRunNow(conditionId: string): Promise<boolean> {
		return cancelRunNow(this.client, conditionId);
	}

	/** False if the run has ended. */
	async stopRun(runId: string, options: StopInput = {}): Promise<boolean> {
		return stopRun(this.client, runId, parse(stopSchema, options));
	}

	/** Stops a condition's live runs, and returns how many. Throws `conditionNotFound`. */
	async stopCondition(conditionId: string, options: StopInput = {}): Promise<number> {
		return stopCondition(this.client, conditionId, parse(stopSchema, options));
	}

	/** Stops the live runs of the workflows of this name, however they were started. */
	async stopWorkflow(name: string, options: StopInput = {}): Promise<number> {
		return stopWorkflow(this.client, name, parse(stopSchema, options));
	}

	/** Runs that triggers started and that have ended, newest first. `sees` picks conditions by their queues. */
	async runHistory(
		options: RunHistoryInput = {},
		sees: (queues: string[]) => boolean = () => true,
	): Promise<RunRecord[]> {
		return readRunHistory(this.store, parse(runHistorySchema, options), sees);
	}

	listPools(): Promise<Pool[]> {
		return controls.listPools(this.store);
	}

	/** Creates the pool or changes its size. `expected` is the pool as listed, or null for a new one. */
	async setPool(input: PoolInput, expected?: Expected): Promise<Pool> {
		const pool = parse(poolSchema, input);
		const stored = await controls.setPool(this.store, pool, expected);
		await this.audit('pool', 'set', pool);
		return stored;
	}

	/** False if there is no such pool, as for flags and blackouts. */
	deletePool(name: string): Promise<boolean> {
		return this.delete('pool', name);
	}

	/** The flags that are set. */
	listFlags(): Promise<Flag[]> {
		return controls.listFlags(this.store);
	}

	async setFlag(input: FlagInput, expected?: Expected): Promise<Flag> {
		const flag = await controls.setFlag(
			this.store,
			this.client.actor,
			parse(flagSchema, input),
			expected,
		);
		await this.audit('flag', 'set', { name: flag.name, expiresAt: flag.expiresAt });
		return flag;
	}

	deleteFlag(name: string): Promise<boolean> {
		return this.delete('flag', name);
	}

	listBlackouts(): Promise<Blackout[]> {
		return controls.listBlackouts(this.store);
	}

	/** Creates the blackout or replaces the one of that name. */
	async setBlackout(input: BlackoutInput, expected?: Expected): Promise<Blackout> {
		const blackout = parse(blackoutSchema, input);
		await controls.setBlackout(this.store, blackout, expected);
		await this.audit('blackout', 'set', blackout);
		return blackout;
	}

	deleteBlackout(name: string): Promise<boolean> {
		return this.delete('blackout', name);
	}

	private async delete(kind: controls.ControlKind, given: string): Promise<boolean> {
		const { name } = parse(poolSchema.pick({ name: true }), { name: given });
		const deleted = await controls.deleteControl(this.store, kind, name);
		if (deleted) await this.audit(kind, 'delete', { name });
		return deleted;
	}

	private async audit(
		kind: controls.ControlKind,
		action: string,
		details: Record<string, unknown>,
	): Promise<void> {
		// For a workflow, flags are everyday work, and would crowd everything else out of the log.
		if (kind === 'flag' && this.client.actor.type === 'workflow') return;
		await this.client.recordAudit(`${kind}.${action}`, details);
	}
}
