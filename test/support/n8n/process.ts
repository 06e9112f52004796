import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Child } from '../../../scripts/lib/child';
import { launchN8n, type N8nLaunch } from '../../../scripts/lib/n8n-server';

/** n8n's main process or one worker, which a test may end and start again. */
export class N8nProcess {
	private child?: Child;
	private log = '';

	constructor(private readonly launch: N8nLaunch) {}

	get pid(): number | undefined {
		return this.child?.pid;
	}

	/** Everything it has logged, across restarts. */
	logs(): string {
		return this.log;
	}

	/** Shuts it down in order if it runs, then starts it, with any further settings in `env`. */
	async restart(env: Record<string, string> = {}): Promise<void> {
		await this.stop();
		// n8n idles for 10 s when it finds this file, and uses it for nothing else.
		await rm(join(this.launch.userFolder, '.n8n/crash.journal'), { force: true });
		this.child = await launchN8n({
			...this.launch,
			env: { ...this.launch.env, ...env },
			onOutput: (text) => (this.log += text),
		});
	}

	/** SIGTERM, as a service manager sends. n8n first waits up to 30 s for live executions. */
	async stop(): Promise<void> {
		await this.child?.stop();
	}

	/** `kill -9`. */
	async kill(): Promise<void> {
		await this.child?.kill();
	}

	/** For example SIGSTOP and SIGCONT, to freeze and thaw it. */
	signal(signal: NodeJS.Signals): void {
		this.child?.signal(signal);
	}
}
