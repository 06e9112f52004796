// Makes the console's Production URL known in Redis, for the links in events.
import type { IHookFunctions, INodeType, IWebhookFunctions } from 'n8n-workflow';
import { digest } from '../../lib/model/digest';
import { messageOf } from '../../lib/model/errors';
import { acquireClientFor } from '../shared/clients';

const REPEAT_MS = 60_000;

type Context = IHookFunctions | IWebhookFunctions;

/** By console: when this process last announced or withdrew its address. */
const toldAt = new Map<string, number>();

const ownerOf = (context: Context): string =>
	digest([context.getInstanceId(), context.getWorkflow().id, context.getNode().id].join());

/** Never throws, since the console is published even while Redis is away. */
async function tell(context: Context, deed: 'announce' | 'withdraw'): Promise<true> {
	try {
		const [owner, address] = [ownerOf(context), context.getNodeWebhookUrl('default')];
		// A Test URL lasts for one request.
		if (!address || context.getMode() === 'manual') return true;
		toldAt.set(owner, performance.now());
		const { client, release } = await acquireClientFor(context);
		await client.consoles[deed]({ owner, address }).finally(release);
	} catch (error) {
		context.logger.warn(
			`Resource Queue Console could not ${deed} its address, for the links in events: ${messageOf(error)}`,
		);
	}
	return true;
}

/** Redis may have been away at publishing, or emptied since, and n8n's address may have changed. */
export function announceNowAndThen(context: IWebhookFunctions): void {
	if (performance.now() - (toldAt.get(ownerOf(context)) ?? -Infinity) >= REPEAT_MS)
		void tell(context, 'announce');
}

export const webhookMethods: INodeType['webhookMethods'] = {
	default: {
		checkExists: () => Promise.resolve(false),
		create(this: IHookFunctions) {
			return tell(this, 'announce');
		},
		delete(this: IHookFunctions) {
			return tell(this, 'withdraw');
		},
	},
};
