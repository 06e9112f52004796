import type { RunRecord } from '../../../../lib/model/launch-status';
import { limitFields, limitOf } from '../../limit';
import type { Operation } from '../../operation';
import { itemsOf, launchesOf } from '../launches';
import { optionsField } from '../resource/options';

const PAGE = 500;

export const getHistory: Operation = {
	value: 'getHistory',
	name: 'Get Run History',
	action: 'Get run history',
	description: 'List the ended runs that triggers started, newest first',
	properties: [
		...limitFields,
		optionsField([
			{ displayName: 'Queue Name', name: 'queue', type: 'string', default: '' },
			{ displayName: 'Workflow Name', name: 'workflow', type: 'string', default: '' },
		]),
	],
	execute: (step) =>
		step.each(async (index) => {
			const { queue, workflow } = step.options<{ queue: string; workflow: string }>(index);
			const filter = { queue: queue || undefined, workflow: workflow || undefined };
			const wanted = limitOf(step, index) ?? Infinity;
			const records = await step.once(JSON.stringify([filter, wanted]), async () => {
				const launches = await launchesOf(step);
				const found: RunRecord[] = [];
				for (;;) {
					const limit = Math.min(PAGE, wanted - found.length);
					const page = await launches.runHistory({
						...filter,
						limit,
						before: found.at(-1)?.cursor,
					});
					found.push(...page);
					if (page.length < limit || found.length === wanted) return found;
				}
			});
			return itemsOf(records.map(({ cursor, ...record }) => record));
		}),
};
