import { waitFor } from './wait';
import { withCredentials, type Credential, type Workflow } from './workflow';

export interface Owner {
	email: string;
	password: string;
}

export interface SavedWorkflow extends Workflow {
	id: string;
	versionId: string;
	/** The published version. */
	activeVersion: Pick<Workflow, 'nodes' | 'connections'> | null;
}

interface Publication {
	status: 'in_progress' | 'not_published' | 'published' | 'partial' | 'failed';
	triggers: { errorMessage: string | null }[];
}

/** Drives n8n through the REST interface of its editor. */
export class N8nClient {
	/** The sign-in cookie, as `name=value`. Any browser may use it. */
	cookie = '';

	constructor(readonly url: string) {}

	/** Calls `/rest<path>` and returns the reply's `data`. */
	async rest<T = unknown>(method: string, path: string, body?: unknown): Promise<T> {
		const response = await fetch(`${this.url}/rest${path}`, {
			method,
			// A kept connection would be found dead after n8n restarts.
			headers: { 'content-type': 'application/json', cookie: this.cookie, connection: 'close' },
			body: JSON.stringify(body),
		});
		const text = await response.text();
		if (!response.ok) {
			throw new Error(`n8n answered ${method} ${path} with ${response.status}: ${text}`);
		}
		const cookie = response.headers.getSetCookie().find((each) => each.startsWith('n8n-auth='));
		if (cookie) this.cookie = cookie.split(';')[0];
		return (JSON.parse(text) as { data: T }).data;
	}

	async hasOwner(): Promise<boolean> {
		const { userManagement } = await this.rest<{
			userManagement: { showSetupOnFirstLoad: boolean };
		}>('GET', '/settings');
		return !userManagement.showSetupOnFirstLoad;
	}

	/** Makes the first account of a new n8n, and signs in with it. */
	async setUpOwner(owner: Owner): Promise<void> {
		await this.rest('POST', '/owner/setup', { ...owner, firstName: 'Local', lastName: 'Owner' });
	}

	async signIn({ email, password }: Owner): Promise<void> {
		await this.rest('POST', '/login', { emailOrLdapLoginId: email, password });
	}

	async createCredential(type: string, data: object, name = type): Promise<Credential> {
		const { id } = await this.rest<Credential>('POST', '/credentials', { name, type, data });
		return { id, name, type };
	}

	async updateCredential({ id, name, type }: Credential, data: object): Promise<void> {
		await this.rest('PATCH', `/credentials/${id}`, { name, type, data });
	}

	/** Presses "Test" in the credential dialog. */
	testCredential(
		{ id, name, type }: Credential,
		data: object,
	): Promise<{ status: 'OK' | 'Error'; message: string }> {
		return this.rest('POST', '/credentials/test', { credentials: { id, name, type, data } });
	}

	/** Saves a workflow, with `credentials` given to this package's nodes, and returns its ID. */
	async createWorkflow(workflow: Workflow, credentials: Credential[] = []): Promise<string> {
		const { id, name, nodes, connections, settings, pinData } = withCredentials(
			workflow,
			credentials,
		);
		const body = { id, name, nodes, connections, settings, pinData };
		return (await this.rest<SavedWorkflow>('POST', '/workflows', body)).id;
	}

	getWorkflow(id: string): Promise<SavedWorkflow> {
		return this.rest('GET', `/workflows/${id}`);
	}

	/** Saves a new version. As in the editor, triggers keep the old one until `activate`. */
	async updateWorkflow(
		id: string,
		workflow: Workflow,
		credentials: Credential[] = [],
	): Promise<void> {
		const { name, nodes, connections, settings, pinData } = withCredentials(workflow, credentials);
		await this.rest('PATCH', `/workflows/${id}`, { name, nodes, connections, settings, pinData });
	}

	/** Publishes the saved version, and waits until its triggers run. Fails with their errors. */
	async activate(id: string): Promise<void> {
		const { versionId } = await this.getWorkflow(id);
		await this.rest('POST', `/workflows/${id}/activate`, { versionId });
		const { status, triggers } = await this.settledPublication(id);
		if (status === 'failed' || status === 'partial') {
			const errors = triggers.flatMap(({ errorMessage }) => errorMessage ?? []);
			throw new Error(`n8n could not publish the workflow: ${errors.join('; ')}`);
		}
	}

	/** Unpublishes, and waits until its triggers have closed. */
	async deactivate(id: string): Promise<void> {
		await this.rest('POST', `/workflows/${id}/deactivate`, {});
		await this.settledPublication(id);
	}

	/** n8n starts and closes triggers in the background, after it has answered. */
	settledPublication(id: string): Promise<Publication> {
		return waitFor(
			async () => {
				const now = await this.publication(id);
				return now.status !== 'in_progress' && now;
			},
			{ timeoutMs: 90_000, intervalMs: 100, description: 'n8n to start or close triggers' },
		);
	}

	private async publication(id: string): Promise<Publication> {
		try {
			return await this.rest('GET', `/workflows/${id}/publication-status`);
		} catch (error) {
			if (!String(error).includes('Cannot GET')) throw error;
			// An n8n without this route has started or closed the triggers by the time it answers.
			const { activeVersion } = await this.getWorkflow(id);
			return { status: activeVersion ? 'published' : 'not_published', triggers: [] };
		}
	}
}
