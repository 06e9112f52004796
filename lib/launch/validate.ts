import { invalidInput, quote } from '../model/errors';
import { assertCanBeQuiet, wholeGroupSchema } from '../model/groups';
import {
	launchSettingsSchema,
	type LaunchSettings,
	type LaunchSettingsInput,
} from '../model/launch';
import type { WorkflowIdentity } from '../model/launch-identity';
import { nameKey } from '../model/launch-snapshot';
import type { LaunchCondition } from '../model/launch-status';
import { parse } from '../model/parse';
import { predecessorsOf } from '../store/launch/registry';

function refuse(problem: string, fix: string): never {
	throw invalidInput(problem, fix);
}

function checkEvents({ events = [], backlogSize, backlogAgeMs }: LaunchSettings): void {
	if (events.length === 0) refuse('The trigger listens for no event', 'Choose at least one.');
	if (events.includes('backlogSize') && backlogSize === undefined)
		refuse('The backlog has no size to pass', 'Say how many open resources are too many.');
	if (events.includes('backlogAge') && backlogAgeMs === undefined)
		refuse('The backlog has no age to pass', 'Say how long a wait is too long.');
}

/** Refuses settings under which nothing could ever start. */
export function checkSettings(input: LaunchSettingsInput): LaunchSettings {
	const settings = parse(launchSettingsSchema, input);
	const { mode, windows, times, everyMs, cooldown, flagsSet, flagsClear, stopWhen } = settings;
	const byKey = new Map(settings.queues.map((name) => [nameKey(name), name]));
	settings.queues = mode === 'time' ? [] : [...byKey.values()];
	if (mode === 'group') assertCanBeQuiet((settings.wholeGroup ??= wholeGroupSchema.parse({})));
	else delete settings.wholeGroup;
	if (mode === 'event') checkEvents(settings);

	if (mode !== 'time' && settings.queues.length === 0)
		refuse('The trigger watches no queue', 'Choose a queue.');
	if (mode === 'time' && times.length === 0 && everyMs === undefined)
		refuse('The trigger has no time to start at', 'Add a start time or an interval.');
	for (const { from, to } of windows) {
		if (from !== to && !(from === '24:00' && to === '00:00')) continue;
		refuse(
			`The working window from ${from} to ${to} is empty`,
			'Let it end at another time. A whole day is 00:00 to 24:00.',
		);
	}
	if (cooldown === 'nextWindow' && windows.length === 0) {
		refuse(
			'The cooldown lasts until the next working window, but there is none',
			'Add a working window, or give the cooldown a length.',
		);
	}
	const both = flagsSet.find((name) => flagsClear.map(nameKey).includes(nameKey(name)));
	if (both)
		refuse(`The flag ${quote(both)} must be both set and not set`, 'Remove one of the two.');

	const stopsOnAny = stopWhen?.test === 'anyHasWork' || stopWhen?.queues.length === 1;
	if (
		stopWhen &&
		stopWhen.test !== 'allDrained' &&
		stopsOnAny &&
		mode !== 'drained' &&
		mode !== 'event'
	) {
		const stoppers = stopWhen.queues.map(nameKey);
		if (mode !== 'time' && [...byKey.keys()].every((key) => stoppers.includes(key))) {
			refuse(
				'The stop condition holds whenever there is work to start on',
				'Let it test another queue than the one that the trigger watches.',
			);
		}
	}
	return settings;
}

/** Refuses a chain that leads back to its own workflow. */
export function checkChain(
	added: LaunchCondition,
	others: LaunchCondition[],
	identities: WorkflowIdentity[],
): void {
	const seen = new Set<string>();
	const follow = (condition: LaunchCondition, before: string[]): void => {
		const { settings, workflow } = condition;
		if (!settings.after) return;
		const path = [...before, settings.after.workflow];
		const keys = predecessorsOf(condition, identities);
		const meansItself =
			condition === added &&
			nameKey(settings.after.workflow) === nameKey(workflow.name) &&
			!identities.some(({ key }) => keys.includes(key));
		if (meansItself || keys.includes(added.workflowKey)) {
			refuse(
				`The workflows wait for each other: ${path.map(quote).join(' after ')}`,
				'Remove "After Workflow" from one of them.',
			);
		}
		for (const other of others) {
			if (seen.has(other.id) || !keys.includes(other.workflowKey)) continue;
			seen.add(other.id);
			follow(other, path);
		}
	};
	follow(added, [added.workflow.name]);
}
