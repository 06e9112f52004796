import { NodeHelpers, type INodeParameters } from 'n8n-workflow';
import { checkSettings } from '../../lib/launch/validate';
import { properties } from '../../nodes/ResourceQueueTrigger/fields';
import { settingsOf } from '../../nodes/ResourceQueueTrigger/settings';
import { queueByName } from '../support/workflow';

/** As the editor saves parameters, without their defaults, and as n8n loads them again. */
function settingsAfterSaving(given: object) {
	const through = (parameters: object, withDefaults: boolean) =>
		NodeHelpers.getNodeParameters(
			properties,
			parameters as INodeParameters,
			withDefaults,
			false,
			null,
			null,
		)!;
	const loaded = through(through({ queue: queueByName('Work'), ...given }, false), true);
	return checkSettings(settingsOf((field) => loaded[field] ?? '', 'Asia/Tokyo'));
}

test("a trigger with only a queue has the plain settings, in the workflow's time zone", () => {
	expect(settingsAfterSaving({})).toEqual(
		checkSettings({ queues: ['Work'], timeZone: 'Asia/Tokyo' }),
	);
});

test('On Event listens for failures unless told otherwise, and has limits only for a backlog', () => {
	expect(settingsAfterSaving({ mode: 'event' })).toMatchObject({
		events: ['failed'],
		backlogSize: undefined,
	});
	const events = ['backlogSize', 'backlogAge'];
	expect(
		settingsAfterSaving({ mode: 'event', events, backlogSize: 0, options: { tagsAny: 'eu' } }),
	).toMatchObject({ events, backlogSize: 0, backlogAgeMs: 3_600_000, tags: { any: ['eu'] } });
	expect(() => settingsAfterSaving({ mode: 'event', events: [] })).toThrow('no event');
});

test('options that are added and left as they come take effect', () => {
	const window = { days: [1, 2, 3, 4, 5], from: '08:00', to: '18:00' };
	const settings = settingsAfterSaving({
		schedule: { windows: { values: [window] }, oncePerWindow: true },
		coordination: { rateLimit: { values: { count: 60, periodSeconds: 60, name: '' } } },
		stopping: { runLimitMinutes: 60, hungAfterMinutes: 30 },
	});
	expect(settings).toMatchObject({
		windows: [window],
		cooldown: 'nextWindow',
		rateLimit: { count: 60, periodMs: 60_000 },
		runLimitMs: 3_600_000,
		hungAfterMs: 1_800_000,
	});
});

test('the fields of each mode and of the gates reach the settings', () => {
	const times = [{ days: [1, 2, 3, 4, 5], at: '08:00' }];
	expect(settingsAfterSaving({ mode: 'time', times: { values: times } })).toMatchObject({ times });
	expect(settingsAfterSaving({ mode: 'batch', batchSize: 5, batchWaitSeconds: 2 })).toMatchObject({
		batchSize: 5,
		batchWaitMs: 2000,
	});
	const urgent = { test: 'anyHasWork', queues: ['Urgent, EU'] };
	const settings = settingsAfterSaving({
		mode: 'signal',
		minReady: 3,
		coordination: { flagsSet: ['Up', ''], startWhen: { values: urgent }, exclusionGroup: 'Ledger' },
		stopping: { stopWhen: { values: urgent } },
		options: { tagsAny: 'eu, us' },
	});
	expect(settings).toMatchObject({
		minReady: 3,
		flagsSet: ['Up'],
		exclusionGroup: 'Ledger',
		startWhen: urgent,
		stopWhen: urgent,
		tags: { all: [], any: ['eu', 'us'] },
	});
});

test('group mode has its own fields, and takes tags', () => {
	expect(settingsAfterSaving({ mode: 'group' }).wholeGroup).toEqual({
		quietMs: 5000,
		longestWaitMs: 300_000,
		size: 1000,
		latestOnly: false,
	});
	const given = { quietSeconds: 0, longestWaitSeconds: 9, groupSize: 4, latestOnly: true };
	expect(
		settingsAfterSaving({ mode: 'group', ...given, options: { tagsAny: 'eu' } }),
	).toMatchObject({
		wholeGroup: { quietMs: 0, longestWaitMs: 9000, size: 4, latestOnly: true },
		tags: { any: ['eu'] },
	});
});

test('a quiet time longer than the longest wait is refused with the fix', () => {
	expect(() => settingsAfterSaving({ mode: 'group', quietSeconds: 301 })).toThrow(
		/301 seconds is longer than the longest wait of 300 seconds.*Shorten/,
	);
});
