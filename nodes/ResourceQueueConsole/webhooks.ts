import { webhookDescriptionFields, type IWebhookDescription } from 'n8n-workflow';
import { GET_ROUTES, methodOf, POST_ROUTES } from '../../lib/api/route-names';

const DEFAULT_PATH = 'resource-queue';
const API_PATHS = [...GET_ROUTES, ...POST_ROUTES].map((name) => `/api/${name}`);

/** The path of a webhook: the node's Path without slashes at its ends, then `suffix`. */
function pathField(suffix: string): { path: string } {
	const template = `={{ $parameter.path.split("/").map(part => part.trim()).filter(part => part).join("/") || "${DEFAULT_PATH}" }}${suffix}`;
	const resolve = ({ path }: { path?: unknown }): string => {
		const parts = String(path ?? '').split('/');
		return (
			(parts
				.map((part) => part.trim())
				.filter(Boolean)
				.join('/') || DEFAULT_PATH) + suffix
		);
	};
	// n8n works out every path on every request. Recent versions can do so without an expression.
	const fields = webhookDescriptionFields?.({ path: { template, resolve } });
	return fields ?? { path: template };
}

/**
 * One webhook for the page, and one for each route. A path with a wildcard would do for them all,
 * but n8n puts the node's random ID in front of such a path.
 */
export const webhooks: IWebhookDescription[] = [
	{ name: 'default', httpMethod: 'GET', isFullPath: true, ...pathField('') },
	...API_PATHS.map((path): IWebhookDescription => ({
		name: 'setup',
		httpMethod: methodOf(path.slice('/api/'.length)).toUpperCase(),
		isFullPath: true,
		ndvHideUrl: true,
		...pathField(path),
	})),
];

/** The part of a request's address that is below the console's own. */
export function pathBelowConsole(webhookName: string, requestPath: string): string {
	if (webhookName === 'default') return '/';
	return requestPath.slice(requestPath.lastIndexOf('/api/')).replace(/\/$/, '');
}
