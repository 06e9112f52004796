import type { Subject } from '../../operation';
import { clear } from './clear.operation';
import { create } from './create.operation';
import { deleteQueue } from './delete.operation';
import { getMany } from './get-many.operation';
import { get } from './get.operation';
import { pause } from './pause.operation';
import { resume } from './resume.operation';
import { update } from './update.operation';

export const queue: Subject = {
	value: 'queue',
	name: 'Queue',
	operations: [create, get, getMany, update, pause, resume, clear, deleteQueue],
};
