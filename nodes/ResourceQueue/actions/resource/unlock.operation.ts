import type { Operation } from '../../operation';
import { optionsField, simplifyOption } from './options';
import { changed, eachTarget, targetFields } from './target';

export const unlock: Operation = {
	value: 'unlock',
	name: 'Unlock',
	action: 'Unlock resource',
	description: 'Lift the locks of this execution. A taken resource goes back at no cost.',
	gives: 'closed',
	properties: [
		...targetFields(),
		{
			displayName: 'Locks to Lift',
			name: 'lock',
			type: 'options',
			default: 'both',
			options: [
				{ name: 'Read and Write', value: 'both' },
				{ name: 'Read', value: 'read' },
				{ name: 'Write', value: 'write' },
			],
		},
		optionsField([simplifyOption]),
	],
	execute: (step) =>
		eachTarget(step, async (target, index) => {
			const lock = step.parameter<'both' | 'read' | 'write'>('lock', index);
			return changed(step, index, await (await target.run()).unlock(target, { lock }));
		}),
};
