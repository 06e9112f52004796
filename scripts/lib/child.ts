import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const keptOutputChars = 1_000_000;

export interface ChildOptions extends Pick<SpawnOptions, 'cwd' | 'env' | 'uid' | 'gid'> {
	/** What messages call it. The default is the command. */
	label?: string;
	onOutput?: (text: string) => void;
	/** What it gets if this process dies first. n8n needs KILL: it spins once nobody reads its log. */
	orphanSignal?: 'KILL' | 'TERM' | 'QUIT';
}

/**
 * Runs a shell script when this process ends, however it ends: the shell waits on a pipe that
 * only this process holds open. Returns a function that calls it off.
 */
export function afterOurExit(script: string, ...args: string[]): () => void {
	const watcher = spawn('sh', ['-c', `read _; ${script}`, 'sh', ...args], {
		detached: true,
		stdio: ['pipe', 'ignore', 'ignore'],
	});
	watcher.unref();
	(watcher.stdin as Socket).unref();
	return () => void watcher.kill('SIGKILL');
}

export const liveChildren = new Set<Child>();

/** A program in a process group of its own, which does not outlive this process. */
export class Child {
	/** The latest part of what it wrote to stdout and stderr. */
	output = '';
	running = true;
	/** Resolves with the exit code, or with null after a signal or a failure to start. */
	readonly exited: Promise<number | null>;
	readonly label: string;
	private readonly process: ChildProcess;

	constructor(
		command: string,
		args: string[],
		{ label = command, onOutput, orphanSignal = 'KILL', ...options }: ChildOptions = {},
	) {
		this.label = label;
		liveChildren.add(this);
		this.process = spawn(command, args, {
			env: process.env,
			...options,
			detached: true,
			stdio: ['ignore', 'pipe', 'pipe'],
		});
		const record = (text: string): void => {
			this.output += text;
			if (this.output.length > 2 * keptOutputChars) {
				this.output = this.output.slice(-keptOutputChars);
			}
			onOutput?.(text);
		};
		this.process.stdout?.setEncoding('utf8').on('data', record);
		this.process.stderr?.setEncoding('utf8').on('data', record);
		this.process.on('error', (error) => record(error.message));

		const callOff = afterOurExit('kill -s "$1" -- "-$2"', orphanSignal, String(this.pid));
		// What it started must not stay behind, and would hold its output open.
		this.process.once('exit', () => this.signal('SIGKILL'));
		this.exited = new Promise((resolve) => {
			this.process.once('close', (code) => {
				this.running = false;
				liveChildren.delete(this);
				callOff();
				resolve(this.pid ? code : null);
			});
		});
	}

	get pid(): number | undefined {
		return this.process.pid;
	}

	/** Signals the program and everything it started. */
	signal(signal: NodeJS.Signals): void {
		if (!this.pid || !this.running) return;
		try {
			process.kill(-this.pid, signal);
		} catch {
			// The group has just ended.
		}
	}

	/** Waits until it prints `pattern`, and fails with its output if it ends or takes too long. */
	async printed(pattern: RegExp, timeoutMs = 60_000): Promise<void> {
		const deadline = performance.now() + timeoutMs;
		while (!pattern.test(this.output)) {
			if (!this.running || performance.now() > deadline) {
				await this.kill();
				throw this.failure('did not start');
			}
			await sleep(10);
		}
	}

	/** Asks it to shut down, and kills it if it has not done so after `graceMs`. */
	async stop(signal: NodeJS.Signals = 'SIGTERM', graceMs = 40_000): Promise<void> {
		const timer = setTimeout(() => this.signal('SIGKILL'), graceMs);
		this.process.kill(signal);
		await this.exited;
		clearTimeout(timer);
	}

	/** `kill -9`. */
	async kill(): Promise<void> {
		this.signal('SIGKILL');
		await this.exited;
	}

	failure(what: string): Error {
		return new Error(`${this.label} ${what}. Its last output:\n${this.output.slice(-6000)}`);
	}
}

/** Runs a program to its end and returns its output, which is also in the error if it fails. */
export async function run(
	command: string,
	args: string[],
	options?: ChildOptions,
): Promise<string> {
	const child = new Child(command, args, options);
	if ((await child.exited) !== 0) throw child.failure(`${args.join(' ')} failed`);
	return child.output;
}
