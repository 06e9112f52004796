import type { IHttpRequestMethods, ITriggerFunctions } from 'n8n-workflow';
import { invalidInput } from '../shared/errors';

const TIMEOUT_MS = 10_000;

/** Stops one of this workflow's executions through n8n's public API. */
export async function stopExecution(context: ITriggerFunctions, id: string): Promise<void> {
	const { baseUrl } = await context.getCredentials<{ baseUrl: string }>('n8nApi');
	const api = `${baseUrl.trim().replace(/(\/api\/v1)?\/*$/, '')}/api/v1`;
	const request = (method: IHttpRequestMethods, path = ''): Promise<{ workflowId?: string }> =>
		context.helpers.httpRequestWithAuthentication.call(context, 'n8nApi', {
			method,
			url: `${api}/executions/${encodeURIComponent(id)}${path}`,
			json: true,
			timeout: TIMEOUT_MS,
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
