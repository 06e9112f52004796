import type { IRun, ITriggerFunctions } from 'n8n-workflow';
import { hostname } from 'node:os';
import { digest } from '../../lib/model/digest';
import { messageOf, quote } from '../../lib/model/errors';
import { toNodeError, withFixInMessage } from '../shared/errors';
import { existingWorkflows } from '../shared/n8n/database';
import { isStillInCharge } from '../shared/n8n/leadership';
import { assertEngineIsFollowed } from '../shared/n8n/run';
import {
	followSurroundings,
	readSurroundings,
	type Surroundings,
} from '../shared/n8n/surroundings';
import { LAUNCH_FIELD, type EmittedLaunch } from './begin';
import { PublishedTrigger, type DescribeTrigger } from './published-trigger';
import { settingsOf } from './settings';

const REPEAT_WARNING_MS = 60_000;
const NEEDS_ATTENTION = [
	'queueMissing',
	'queueReusable',
	'poolMissing',
	'tooManyFilters',
	'backingOff',
];

type Close = () => Promise<void>;
type Warn = (workflowName: string, message: string) => void;

function warningsOf(context: ITriggerFunctions): Warn {
	let last = { message: '', at: 0 };
	return (name, message) => {
		if (message === last.message && performance.now() - last.at < REPEAT_WARNING_MS) return;
		last = { message, at: performance.now() };
		context.logger.warn(`Resource Queue Trigger of the workflow ${quote(name)}: ${message}`);
	};
}

function describerOf(context: ITriggerFunctions, warn: Warn): DescribeTrigger {
	const workflowId = context.getWorkflow().id;
	const node = context.getNode();
	const instanceUrl = context.getInstanceBaseUrl();
	const place = [context.getInstanceId(), instanceUrl, hostname(), workflowId, node.id].join();
	const site = digest(place);
	// n8n works out expressions only while it activates the trigger.
	const settings = settingsOf((field) => context.getNodeParameter(field, ''));
	return ({ name, timeZone }, home) => ({
		workflow: {
			type: 'workflow',
			name: name.toWellFormed() || 'Unsaved workflow',
			workflowId,
			instanceUrl,
		},
		label: node.name,
		site,
		settings: { ...settings, timeZone: settings.timeZone ?? timeZone },
		findNeighbours: existingWorkflows,
		start(launch) {
			const done = context.helpers.createDeferredPromise<IRun>();
			const emitted = { ...launch, site, home } satisfies EmittedLaunch;
			context.emit([[{ json: { [LAUNCH_FIELD]: emitted } }]], undefined, done);
			return done.promise;
		},
		onState: (state, sentence) => NEEDS_ATTENTION.includes(state) && warn(name, sentence),
		onError: (error) => warn(name, messageOf(error)),
	});
}

/**
 * A person who publishes the workflow is told what is missing. When n8n starts, and after a change,
 * there is nobody to tell, so the trigger waits for a missing queue, or for Redis.
 */
export async function activateTrigger(context: ITriggerFunctions): Promise<Close> {
	const attended = !['init', 'leadershipChange'].includes(context.getActivationMode());
	try {
		assertEngineIsFollowed(context);
		const warn = warningsOf(context);
		const trigger = new PublishedTrigger(context, describerOf(context, warn));
		const follow = (now: Surroundings): void =>
			void trigger.follow(now).catch((error) => warn(now.name, messageOf(error)));
		const first = await readSurroundings(context);
		if (attended) await trigger.follow(first, true);
		else follow(first);
		const unfollow = followSurroundings(context, first, follow);
		return () => {
			unfollow();
			return trigger.close(isStillInCharge());
		};
	} catch (error) {
		throw toNodeError(context.getNode(), withFixInMessage(error));
	}
}
