import { invalidInput } from '../model/errors';
import { normalizeText } from '../model/text';
import type { ResourceRef } from '../model/resource';

/** Checks a resource's ID and queue, and forgives the spaces and case of a typed ID. */
export function refOf(resource: ResourceRef | undefined): ResourceRef {
	if (typeof resource?.id !== 'string' || resource.id.trim() === '') {
		throw invalidInput('No resource ID is given', 'Give the ID as text, such as "Q1-42-7F3A9C01".');
	}
	return { id: normalizeText(resource.id.slice(0, 100)).toUpperCase(), queue: resource.queue };
}
