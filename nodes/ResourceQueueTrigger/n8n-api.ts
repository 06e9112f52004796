import type { IDataObject, IHttpRequestMethods, ITriggerFunctions } from 'n8n-workflow';
import type { Trigger } from '../../lib/launch/trigger';
import { invalidInput } from '../shared/errors';

const TIMEOUT_MS = 10_000;

interface Api {
	baseUrl: string;
	apiKey: string;
}

async function stopExecution(context: ITriggerFunctions, api: Api, id: string): Promise<void> {
	const root = `${api.baseUrl.trim().replace(/(\/api\/v1)?\/*$/, '')}/api/v1`;
	const request = (method: IHttpRequestMethods, path = ''): Promise<{ workflowId?: string }> =>
		context.helpers.httpRequest({
			method,
			url: `${root}/executions/${encodeURIComponent(id)}${path}`,
			headers: { 'X-N8N-API-KEY': api.apiKey },
			json: true,
			timeout: TIMEOUT_MS,
			disableFollowRedirect: true,
		});
	// On another n8n, the same number is someone else's execution.
	if ((await request('GET')).workflowId !== context.getWorkflow().id) {
		throw invalidInput(
			'The n8n API credential leads to another n8n',
			'Give it the address of the n8n that runs this workflow.',
		);
	}
	await request('POST', '/stop');
}

/**
 * Stops executions through n8n's public API, if the node asks for that. The credential is read now,
 * because n8n evaluates a trigger's expressions, its own for the header too, only during activation.
 */
export async function halterOf(context: ITriggerFunctions): Promise<Trigger['halt']> {
	if (!(context.getNodeParameter('stopping', {}) as IDataObject).stopExecution) return undefined;
	const api = await context.getCredentials<Api>('n8nApi');
	if (!URL.canParse(api.baseUrl.trim()) || !api.apiKey) {
		throw invalidInput(
			'The n8n API credential lacks its key or its base URL',
			'Fill in both. The URL looks like http://localhost:5678/api/v1.',
		);
	}
	return (executionId) => stopExecution(context, api, executionId);
}
