import type { IncomingMessage, ServerResponse } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { app } from './app';
import type { Host } from './route';

/** Answers one request. `extraPolicy` is a content security policy to send beside the page's own. */
export function serveRequest(
	incoming: IncomingMessage,
	outgoing: ServerResponse,
	host: Host,
	extraPolicy?: string,
): Promise<void> {
	const respond = async (request: Request): Promise<Response> => {
		const response = await app.fetch(request, host);
		const policies = [extraPolicy, response.headers.get('Content-Security-Policy')];
		const policy = policies.filter(Boolean).join('; ');
		if (policy) response.headers.set('Content-Security-Policy', policy);
		return response;
	};
	return getRequestListener(respond, {
		// Left to itself, the adapter replaces Request and Response for the whole process,
		overrideGlobalObjects: false,
		// and hangs up on a refused upload, so that a browser never shows the reason.
		autoCleanupIncoming: false,
	})(incoming, outgoing);
}
