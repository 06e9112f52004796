import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import type { Owner } from '../lib/n8n-client';
import { projectRoot } from '../lib/paths';
import type { Credential } from '../lib/workflow';

export const dataFolder = join(projectRoot, '.data');
const stateFile = join(dataFolder, 'state.json');

/** What one `npm start` leaves for the next. */
export interface State {
	owner: Owner;
	consolePassword: string;
	redisPassword: string;
	redisPort: number;
	n8nPort: number;
	/** With the address that was last put in it, so that it is rewritten only for a new one. */
	redisCredential?: Credential & { url: string };
	consoleCredential?: Credential;
	/** Workflow IDs by example file. An example is imported once, and is then the user's. */
	examples: Record<string, string>;
}

/** n8n asks for a capital letter and a digit, which the prefix guarantees. */
function generatePassword(): string {
	return `Q1${randomBytes(15).toString('base64url')}`;
}

export async function writePrivateFile(path: string, text: string): Promise<void> {
	await writeFile(`${path}.new`, text, { mode: 0o600 });
	await rename(`${path}.new`, path);
}

export function saveState(state: State): Promise<void> {
	return writePrivateFile(stateFile, JSON.stringify(state, null, '\t'));
}

/** Claims the data folder until this process ends, and reads or makes its state. */
export async function openState(): Promise<State> {
	await mkdir(dataFolder, { recursive: true, mode: 0o700 });
	await lock(stateFile, {
		realpath: false,
		// The retries outlast the lock of a process that was killed.
		stale: 5000,
		retries: { retries: 7, factor: 1, minTimeout: 1000 },
		// A computer that wakes from sleep finds its lock overdue, which is no reason to stop.
		onCompromised: () => {},
	}).catch((cause: unknown) => {
		throw new Error('"npm start" is already running in this folder. Stop that one first.', {
			cause,
		});
	});
	if (existsSync(stateFile)) return JSON.parse(await readFile(stateFile, 'utf8')) as State;

	const state: State = {
		owner: { email: 'owner@example.com', password: generatePassword() },
		consolePassword: generatePassword(),
		redisPassword: generatePassword(),
		// Beside Redis's usual port, which a system service often has.
		redisPort: 6380,
		n8nPort: 5678,
		examples: {},
	};
	await saveState(state);
	return state;
}
