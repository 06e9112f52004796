import { z } from 'zod';
import { groupNameSchema, groupPageSchema, listGroupsSchema } from '../../model/groups';
import { route } from '../route';
import { inQueue } from '../schemas';

export const groupRoutes = {
	'groups/list': route({
		summary: "Each group's backlog, and why it waits",
		needs: 'read',
		input: inQueue.extend(listGroupsSchema.shape),
		output: groupPageSchema,
		handle: ({ queue, ...listing }, { client }) => client.queue(queue).groups(listing),
	}),

	'groups/resume': route({
		summary: 'End the pause that a Postpone has put on a group',
		needs: 'manage',
		input: inQueue.extend(groupNameSchema.shape),
		output: z.object({ resumed: z.boolean().describe('false if it had no such pause.') }),
		handle: async ({ queue, group }, { person }) => ({
			resumed: await person.queue(queue).resumeGroup(group),
		}),
	}),
};
