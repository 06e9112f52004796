/** What the editor calls the library's fields. `#` stands for a position in a list. */
const LABELS: Record<string, string> = {
	'after.workflow': 'The name under After Workflow',
	backlogAgeMs: 'Too Old After, in milliseconds,',
	backlogSize: 'Too Large Above',
	batchSize: 'Batch Size',
	exclusionGroup: 'Exclusion Group',
	finishBy: 'Finish By',
	'groups.fair': 'Groups Take Turns',
	'groups.parallel': 'Max at Once per Group',
	'groups.rate.count': 'Max Resources under Rate Limit per Group',
	'groups.rate.periodMs': 'The period under Rate Limit per Group, in milliseconds,',
	maxParallel: 'Max Parallel Runs',
	minReady: 'Minimum Ready Resources',
	pool: 'The name under Pool',
	'rateLimit.count': 'Max Resources under Rate Limit',
	'rateLimit.periodMs': 'The period under Rate Limit, in milliseconds,',
	readyPerRun: 'Further Resources per Extra Run',
	slots: 'Slots',
	'startWhen.queues': 'Start Condition',
	'stopWhen.queues': 'Stop Condition',
	'times.#.at': 'The time of start time #',
	'times.#.days': 'Start time #',
	timeZone: 'Time Zone',
	'where.conditions.#.value': 'The value of condition #',
	'wholeGroup.latestOnly': 'Only the Latest',
	'wholeGroup.size': 'Start Early at',
	'windows.#.days': 'Working window #',
	'windows.#.from': 'From in working window #',
	'windows.#.to': 'To in working window #',
};

/** The library begins a complaint with the path of the field, which the editor never shows. */
export function withLabels(problem: string): string {
	return problem.replace(/^"([\w.]+)"(?= must )/, (quoted, path: string) => {
		const key = path.replace(/\d+/, '#');
		const position = Number(/\d+/.exec(path)) + 1;
		return Object.hasOwn(LABELS, key) ? LABELS[key].replace('#', String(position)) : quoted;
	});
}
