import type { IWebhookFunctions } from 'n8n-workflow';
import { messageOf } from '../../lib/model/errors';
import { acquireClientFor, type ClientLease } from '../shared/clients';
import { pathBelowConsole } from './webhooks';

/** n8n sends webhook pages in a sandbox, so that they cannot act as whoever is signed in to n8n. */
const SANDBOX =
	'sandbox allow-downloads allow-forms allow-modals allow-popups allow-popups-to-escape-sandbox allow-scripts allow-top-navigation-by-user-activation';

/** Never throws: n8n would record an execution for that. */
export async function answerRequest(context: IWebhookFunctions): Promise<void> {
	const request = context.getRequestObject();
	const response = context.getResponseObject();
	const log = (message: string): void => context.logger.error(`Resource Queue Console: ${message}`);
	let lease: Promise<ClientLease> | undefined;
	try {
		const { serveRequest } = await import('../../lib/api/serve');
		const { password } = await context.getCredentials('resourceQueueConsoleApi');
		const host = {
			connect: async () => (await (lease ??= acquireClientFor(context))).client,
			password: String(password ?? ''),
			path: pathBelowConsole(context.getWebhookName(), request.path),
			address: context.getNodeWebhookUrl('default') ?? '',
			// Behind a proxy this is right only if n8n's N8N_PROXY_HOPS is.
			sender: request.ip ?? '',
			instanceUrl: context.getInstanceBaseUrl(),
			log,
		};
		await serveRequest(request, response, host, SANDBOX);
	} catch (error) {
		log(messageOf(error));
		if (response.headersSent) response.destroy();
		else response.status(500).json({ error: NOT_SET_UP });
	} finally {
		void lease?.then(
			({ release }) => release(),
			() => undefined,
		);
	}
}

const problem = 'The console cannot start';
const fix = "Check the two credentials of its node. n8n's log says more.";
const NOT_SET_UP = { code: 'internal', message: `${problem}. ${fix}`, problem, fix };
