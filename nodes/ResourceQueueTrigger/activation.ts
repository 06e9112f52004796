import type { ICredentialDataDecryptedObject, IRun, ITriggerFunctions } from 'n8n-workflow';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Trigger } from '../../lib/launch/trigger';
import { digest } from '../../lib/model/digest';
import { messageOf, QueueError, quote } from '../../lib/model/errors';
import { acquireClient } from '../shared/clients';
import { REDIS_CREDENTIAL } from '../shared/connection';
import { explain, toNodeError } from '../shared/errors';
import { watchWhileAnyIsParked } from '../shared/n8n/parking';
import { activeClients, LAUNCH_FIELD } from './begin';
import { settingsOf } from './settings';

const RETRY_MS = 2000;
const REPEAT_WARNING_MS = 60_000;
const NEEDS_ATTENTION = ['queueMissing', 'poolMissing', 'backingOff'];

type Close = () => Promise<void>;

function warningsOf(context: ITriggerFunctions): (message: string) => void {
	let last = { message: '', at: 0 };
	return (message) => {
		if (message === last.message && performance.now() - last.at < REPEAT_WARNING_MS) return;
		last = { message, at: performance.now() };
		const name = quote(context.getWorkflow().name ?? '');
		context.logger.warn(`Resource Queue Trigger of the workflow ${name}: ${message}`);
	};
}

function triggerOf(context: ITriggerFunctions, strict: boolean): Trigger {
	const { id: workflowId, name } = context.getWorkflow();
	const node = context.getNode();
	const instanceUrl = context.getInstanceBaseUrl();
	const place = [context.getInstanceId(), instanceUrl, hostname(), workflowId, node.id].join();
	const site = digest(place);
	const warn = warningsOf(context);
	return {
		workflow: { type: 'workflow', name: name || 'Unsaved workflow', workflowId, instanceUrl },
		label: node.name,
		site,
		settings: settingsOf((field) => context.getNodeParameter(field, ''), context.getTimezone()),
		strict,
		start(launch) {
			const done = context.helpers.createDeferredPromise<IRun>();
			context.emit([[{ json: { [LAUNCH_FIELD]: { ...launch, site } } }]], undefined, done);
			return done.promise;
		},
		onState: (state, sentence) => NEEDS_ATTENTION.includes(state) && warn(sentence),
		onError: (error) => warn(messageOf(error)),
	};
}

async function open(
	context: ITriggerFunctions,
	redis: ICredentialDataDecryptedObject,
	trigger: Trigger,
): Promise<Close> {
	const { activate } = await import('../../lib/launch/activate');
	const { client, release } = await acquireClient(redis);
	const onParkedRuns = (): void => watchWhileAnyIsParked(context, client);
	const active = await activate(client, { ...trigger, onParkedRuns }).catch((error: unknown) => {
		release();
		return Promise.reject(error);
	});
	void active.finished.then(release);
	activeClients.set(trigger.site, client);
	return () => {
		activeClients.delete(trigger.site);
		return active.close();
	};
}

function keepTrying(attempt: () => Promise<Close>, onError: Trigger['onError']): Close {
	let closed = false;
	let close: Close | undefined;
	void (async () => {
		while (!closed && !close) {
			close = await attempt().catch((error) => void onError(error));
			if (!close) await sleep(RETRY_MS, undefined, { ref: false });
			else if (closed) await close();
		}
	})();
	return async () => {
		closed = true;
		await close?.();
	};
}

/**
 * A person who publishes the workflow is told what is missing. When n8n starts there is nobody to
 * tell, so the trigger waits for a missing queue, or for Redis.
 */
export async function activateTrigger(context: ITriggerFunctions): Promise<Close> {
	const attended = !['init', 'leadershipChange'].includes(context.getActivationMode());
	try {
		const trigger = triggerOf(context, attended);
		const redis = await context.getCredentials(REDIS_CREDENTIAL);
		const attempt = (): Promise<Close> => open(context, redis, trigger);
		return attended ? await attempt() : keepTrying(attempt, trigger.onError);
	} catch (error) {
		// n8n shows no description for a failed activation, so the fix goes into the message.
		const told =
			error instanceof QueueError ? new QueueError(error.code, explain(error), error.fix) : error;
		throw toNodeError(context.getNode(), told);
	}
}
