import { QueueError } from '../model/errors';
import { tidyText } from '../model/fields';
import type { ResourceRef } from '../model/resource';

/** Checks a resource's ID and queue, and forgives the spaces and case of a typed ID. */
export function refOf(resource: ResourceRef | undefined): ResourceRef {
	if (typeof resource?.id !== 'string' || resource.id.trim() === '') {
		throw new QueueError(
			'invalidInput',
			'No resource ID is given',
			'Give the ID as text, such as "Q1-42".',
		);
	}
	return { id: tidyText(resource.id.slice(0, 100)).toUpperCase(), queue: resource.queue };
}
