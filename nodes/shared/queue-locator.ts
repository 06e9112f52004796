import type {
	IDataObject,
	ILoadOptionsFunctions,
	INodeListSearchResult,
	INodeProperties,
} from 'n8n-workflow';
import { invalidInput } from '../../lib/model/errors';
import { isRecord } from '../../lib/model/json';
import { acquireClientFor } from './clients';
import { toNodeError } from './errors';

/** A node that shows this must also have `queueLocatorMethods`. */
export function queueLocator(overrides: Partial<INodeProperties> = {}): INodeProperties {
	return {
		displayName: 'Queue',
		name: 'queue',
		type: 'resourceLocator',
		default: { mode: 'list', value: '' },
		required: true,
		modes: [
			{
				displayName: 'From List',
				name: 'list',
				type: 'list',
				placeholder: 'Select a queue...',
				typeOptions: {
					searchListMethod: 'searchQueues',
					searchable: true,
					allowNewResource: {
						label: 'Create a queue with the name typed above',
						method: 'createQueue',
						defaultName: '',
					},
				},
			},
			{ displayName: 'By Name', name: 'name', type: 'string', placeholder: 'e.g. Invoices' },
		],
		...overrides,
	};
}

/** The name in a locator's value; empty when none is chosen. */
export function chosenQueue(locator: unknown): string {
	const name = (isRecord(locator) && 'value' in locator ? locator.value : locator) ?? '';
	if (typeof name !== 'object') return String(name).trim();
	throw invalidInput('The name of the queue is not text', 'Give one name, such as Invoices.');
}

export function queueNameOf(locator: unknown): string {
	const name = chosenQueue(locator);
	if (name) return name;
	throw invalidInput('No queue is chosen', 'Pick a queue from the list, or enter its name.');
}

async function searchQueues(
	this: ILoadOptionsFunctions,
	filter = '',
): Promise<INodeListSearchResult> {
	try {
		const { client, release } = await acquireClientFor(this);
		const wanted = filter.trim().toLowerCase();
		const names = await client.listQueueNames().finally(release);
		return {
			results: names
				.filter((name) => name.toLowerCase().includes(wanted))
				.sort((a, b) => a.localeCompare(b))
				.map((name) => ({ name, value: name })),
		};
	} catch (error) {
		throw toNodeError(this.getNode(), error);
	}
}

/** The editor selects the name that this returns, and does nothing on false. */
async function createQueue(
	this: ILoadOptionsFunctions,
	payload: IDataObject | string | undefined,
): Promise<string | false> {
	const name = chosenQueue(isRecord(payload) ? payload.name : payload);
	if (!name) return false;
	try {
		const { client, release } = await acquireClientFor(this);
		const editor = client.as({ type: 'program', name: 'n8n editor' });
		return (await editor.createQueue(name).finally(release)).name;
	} catch (error) {
		throw toNodeError(this.getNode(), error);
	}
}

export const queueLocatorMethods = { listSearch: { searchQueues }, actionHandler: { createQueue } };
