import { serviceOf } from './services';

/**
 * Whether this process still runs the published triggers. n8n closes a trigger in the same way
 * when it is unpublished, when n8n shuts down, and when another main process takes over.
 */
export function isStillInCharge(): boolean {
	try {
		const shutdown = serviceOf<{ isShuttingDown(): boolean }>(
			'../dist/shutdown/shutdown.service',
			'ShutdownService',
		);
		const { isLeader } = serviceOf<{ isLeader: boolean }>('n8n-core', 'InstanceSettings');
		return isLeader && !shutdown.isShuttingDown();
	} catch {
		// The trigger must close even in an n8n that has moved these.
		return false;
	}
}
