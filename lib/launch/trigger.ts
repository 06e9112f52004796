import type { Actor } from '../model/actor';
import type { LaunchSettingsInput } from '../model/launch';
import type { LaunchState } from '../model/launch-status';
import type { Resource } from '../model/resource';

export interface Launch {
	/** Whoever does the work must `bind` this run, and from then on renew and end it. */
	runId: string;
	/** What the run has taken. Empty in the modes that hand over nothing. */
	resources: Resource[];
	startedAt: number;
}

/** What the launcher needs from whatever can start a workflow. */
export interface Trigger {
	workflow: Actor;
	/** Tells apart the triggers of one workflow that take no resources. */
	label: string;
	/** Names this trigger on this host, and stays the same across restarts. */
	site: string;
	settings: LaunchSettingsInput;
	/** Refuse a missing queue or pool, and do not wait for it. */
	strict?: boolean;
	/** Someone has just published it, which the audit log is told. A restart is no such thing. */
	justPublished?: boolean;
	/** Which of these workflows are in its own n8n. With no answer, the instance's address decides. */
	findNeighbours?: (workflowIds: string[]) => Promise<string[] | undefined>;
	/** Hands a run over. If the promise settles before the run is bound, the run is given up. */
	start(launch: Launch): Promise<unknown>;
	onState?(state: LaunchState, sentence: string): void;
	/** Hears of what the launcher rides out. */
	onError(error: unknown): void;
	/** Called now and then while any run of the namespace is parked. */
	onParkedRuns?(): void;
}

export interface ActiveTrigger {
	readonly conditionId: string;
	/** Goes on as this trigger, such as after a rename. If that throws, it is closed. */
	update(trigger: Trigger): Promise<void>;
	/** Starts nothing more. Runs under way are left alone. */
	close(): Promise<void>;
	/** Closes it because someone has unpublished it, which drops its events. With `mayReturn`, as when a new version is being published, they are kept for a minute. */
	unpublish(mayReturn?: boolean): Promise<void>;
	/** Resolves after `close`, once no run waits for its execution. Keep the client open until then. */
	finished: Promise<void>;
}
