import type { ICredentialDataDecryptedObject, ITriggerFunctions } from 'n8n-workflow';
import type { Client } from '../../lib';
import type { ActiveTrigger, Trigger } from '../../lib/launch/trigger';
import { acquireClient, homeOf, isClientOf, type Home } from '../shared/clients';
import { isPublished } from '../shared/n8n/database';
import { watchWhileAnyIsParked } from '../shared/n8n/parking';
import type { Surroundings } from '../shared/n8n/surroundings';
import { offerClient } from './begin';

export type DescribeTrigger = (now: Surroundings, home: Home) => Trigger;

interface Opened {
	client: Client;
	active: ActiveTrigger;
	applied: Surroundings;
}

/** Keeps a trigger active under its workflow's current name and zone, where its credential leads. */
export class PublishedTrigger {
	private opened: Opened | undefined;
	private activating: Promise<unknown> | undefined;
	private isBusy = false;
	private closed = false;

	constructor(
		private readonly context: ITriggerFunctions,
		private readonly describe: DescribeTrigger,
	) {}

	/** If it throws, nothing is active until a later call. A call during another does nothing. */
	async follow(now: Surroundings, justPublished = false): Promise<void> {
		if (this.isBusy || this.closed) return;
		this.isBusy = true;
		try {
			if ('error' in now.credential) throw now.credential.error;
			const { contents } = now.credential;
			const { opened } = this;
			if (opened && isClientOf(contents, opened.client) && !opened.client.connection.lacksKey)
				return await this.update(opened, now);
			await this.leave();
			await this.open(contents, now, justPublished);
		} catch (error) {
			await this.leave();
			return Promise.reject(error);
		} finally {
			this.isBusy = false;
		}
	}

	async close(isUnpublished: boolean): Promise<void> {
		this.closed = true;
		// n8n may activate the same trigger next, which must not take this one for a twin.
		await this.activating?.catch(() => undefined);
		await this.leave(isUnpublished);
	}

	private triggerFor(client: Client, now: Surroundings): Trigger {
		const onParkedRuns = (): void => watchWhileAnyIsParked(this.context, client);
		return { ...this.describe(now, homeOf(client)), onParkedRuns };
	}

	private async update(opened: Opened, now: Surroundings): Promise<void> {
		if (opened.applied.name === now.name && opened.applied.timeZone === now.timeZone) return;
		opened.applied = now;
		await (this.activating = opened.active.update(this.triggerFor(opened.client, now)));
	}

	private async open(
		credential: ICredentialDataDecryptedObject,
		now: Surroundings,
		justPublished: boolean,
	): Promise<void> {
		const { activate } = await import('../../lib/launch/activate');
		const { client, release } = await acquireClient(credential, this.context);
		if (this.closed) return release();
		const start = async (): Promise<void> => {
			await client.connection.checkKey();
			const trigger = { ...this.triggerFor(client, now), strict: justPublished, justPublished };
			const active = await activate(client, trigger);
			void active.finished.then(offerClient(trigger.site, client)).then(release);
			this.opened = { client, active, applied: now };
		};
		await (this.activating = start()).catch((error: unknown) => {
			release();
			return Promise.reject(error);
		});
	}

	private async leave(isUnpublished = false): Promise<void> {
		const { opened } = this;
		if (!opened) return;
		this.opened = undefined;
		if (!isUnpublished) return opened.active.close();
		// For a new version, n8n closes the trigger and opens it again. Older ones also close it before
		// they note an unpublishing, so only "not published" is certain.
		const mayReturn = (await isPublished(this.context.getWorkflow().id ?? '')) !== false;
		await opened.active.unpublish(mayReturn);
	}
}
