import type { Subject } from '../../operation';
import { complete } from './complete.operation';
import { count } from './count.operation';
import { create } from './create.operation';
import { deleteResource } from './delete.operation';
import { fail } from './fail.operation';
import { getByCondition } from './get-by-condition.operation';
import { getById } from './get-by-id.operation';
import { getChildren } from './get-children.operation';
import { getMany } from './get-many.operation';
import { getNext } from './get-next.operation';
import { modify } from './modify.operation';
import { postpone } from './postpone.operation';
import { requestReview } from './request-review.operation';
import { retry } from './retry.operation';
import { split } from './split.operation';
import { unlock } from './unlock.operation';

export const resource: Subject = {
	value: 'resource',
	name: 'Resource',
	operations: [
		create,
		getNext,
		getById,
		getByCondition,
		getMany,
		modify,
		complete,
		fail,
		postpone,
		unlock,
		requestReview,
		retry,
		deleteResource,
		count,
		split,
		getChildren,
	],
};
