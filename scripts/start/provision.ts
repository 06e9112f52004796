import { readFile, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { N8nClient } from '../lib/n8n-client';
import { projectRoot } from '../lib/paths';
import {
	consoleCredentialType,
	consoleNodeType,
	redisCredentialType,
	type Credential,
	type Workflow,
} from '../lib/workflow';
import { saveState, type State } from './state';

const examplesFolder = join(projectRoot, 'examples');
const consoleExample = 'console.json';

/** Makes the credentials that n8n lacks, and points the Redis one at `redisUrl`. */
async function ensureCredentials(
	n8n: N8nClient,
	state: State,
	redisUrl: string,
): Promise<Credential[]> {
	const present = await n8n.rest<Credential[]>('GET', '/credentials');
	const isPresent = (wanted: Credential): boolean => present.some(({ id }) => id === wanted.id);
	const data = { connection: 'url', url: redisUrl };

	if (!state.redisCredential || !isPresent(state.redisCredential)) {
		const created = await n8n.createCredential(redisCredentialType, data, 'Resource Queue Redis');
		state.redisCredential = { ...created, url: redisUrl };
	} else if (state.redisCredential.url !== redisUrl) {
		await n8n.updateCredential(state.redisCredential, data);
		state.redisCredential.url = redisUrl;
	}
	if (!state.consoleCredential || !isPresent(state.consoleCredential)) {
		state.consoleCredential = await n8n.createCredential(
			consoleCredentialType,
			{ password: state.consolePassword },
			'Resource Queue Console',
		);
	}
	await saveState(state);

	const { status, message } = await n8n.testCredential(state.redisCredential, data);
	if (status !== 'OK') {
		const fix = process.env.REDIS_URL
			? '\nCorrect REDIS_URL, or unset it to get a local Redis.'
			: '';
		throw new Error(`n8n cannot use Redis: ${message}${fix}`);
	}
	return [state.redisCredential, state.consoleCredential];
}

/** Puts in n8n the credentials and examples that earlier starts have not put there. */
export async function provision(n8n: N8nClient, state: State, redisUrl: string): Promise<void> {
	const credentials = await ensureCredentials(n8n, state, redisUrl);
	for (const file of await readdir(examplesFolder)) {
		if (!file.endsWith('.json') || state.examples[file]) continue;
		const workflow = JSON.parse(await readFile(join(examplesFolder, file), 'utf8')) as Workflow;
		state.examples[file] = await n8n.createWorkflow(workflow, credentials);
		await saveState(state);
		if (file === consoleExample) await n8n.activate(state.examples[file]);
	}
}

/** The console's address, unless the user has unpublished or deleted its workflow. */
export async function consoleUrl(n8n: N8nClient, state: State): Promise<string | undefined> {
	const id = state.examples[consoleExample];
	const { exists } = await n8n.rest<{ exists: boolean }>('GET', `/workflows/${id}/exists`);
	if (!exists) return undefined;
	const { activeVersion } = await n8n.getWorkflow(id);
	const node = activeVersion?.nodes.find(({ type }) => type === consoleNodeType);
	// The editor saves no value for a field that has its default.
	return node && `${n8n.url}/webhook/${String(node.parameters.path ?? 'resource-queue')}`;
}
