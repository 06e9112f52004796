import { matchesPattern } from '../../lib/launch/decision/calendar';
import type { LaunchSettingsInput as Settings } from '../../lib/model/launch';
import { blackoutSchema, type BlackoutInput } from '../../lib/model/launch-controls';
import { at, condition, MINUTE, verdict } from './facts';

const timeZone = 'Europe/Berlin';
const window = (from: string, to: string, days?: number[]): Settings => ({
	timeZone,
	windows: [{ from, to, days }],
});
const blackouts = (input: Omit<BlackoutInput, 'name'>) => ({
	blackouts: [blackoutSchema.parse({ name: 'Closed', ...input })],
});

// In 2030, Berlin's clocks go forward on Sunday 31 March and back on Sunday 27 October.
// prettier-ignore
test.each<[string, Settings, string, string]>([
	['office hours', window('8:00', '5 pm', [1]), '2030-01-07T07:00Z', '2030-01-07T16:00Z'],
	['a whole day', window('00:00', '24:00', [1]), '2030-01-06T23:00Z', '2030-01-07T23:00Z'],
	['Friday night into Saturday', window('22:00', '06:00', [5]), '2030-01-11T21:00Z', '2030-01-12T05:00Z'],
	['Sunday night into the next week', window('22:00', '06:00', [7]), '2030-01-13T21:00Z', '2030-01-14T05:00Z'],
	['the short night in spring', window('22:00', '06:00', [6]), '2030-03-30T21:00Z', '2030-03-31T04:00Z'],
	['the long night in autumn', window('22:00', '06:00', [6]), '2030-10-26T20:00Z', '2030-10-27T05:00Z'],
	['an opening in the skipped hour', window('02:30', '05:00', [7]), '2030-03-31T01:30Z', '2030-03-31T03:00Z'],
	['an opening in the repeated hour', window('02:30', '05:00', [7]), '2030-10-27T00:30Z', '2030-10-27T04:00Z'],
	['a zone where it is already Monday', { ...window('08:00', '09:00', [1]), timeZone: 'Pacific/Kiritimati' }, '2030-01-06T18:00Z', '2030-01-06T19:00Z'],
	['a zone where it is still Sunday', { ...window('20:00', '21:00', [7]), timeZone: 'Pacific/Honolulu' }, '2030-01-07T06:00Z', '2030-01-07T07:00Z'],
])('a window opens and closes on time: %s', (_, settings, opens, closes) => {
	const facts = condition(settings);
	expect(verdict(facts, at(opens) - 1)).toMatchObject({ state: 'outsideWindow', recheckAt: at(opens) });
	expect(verdict(facts, at(opens))).toMatchObject({ state: 'starting', recheckAt: at(closes) });
	expect(verdict(facts, at(closes) - 1).state).toBe('starting');
	expect(verdict(facts, at(closes)).state).toBe('outsideWindow');
});

test('the sentence names the next opening in the local time', () => {
	expect(verdict(condition(window('08:00', '17:00', [1])), at('2030-01-07T16:00Z')).sentence).toBe(
		'Its next working window opens on Mon 14 Jan 08:00 (Europe/Berlin).',
	);
});

// The 7th is a Monday.
// prettier-ignore
test.each<[string, Settings, Omit<BlackoutInput, 'name'>, string]>([
	['a blackout', { times: [{ at: '09:00' }] }, { dates: ['2030-01-08..2030-01-10'] }, 'Its next start is on Fri 11 Jan 09:00'],
	['only its own blackouts', { times: [{ at: '09:00' }] }, { dates: ['2030-01-08'], workflows: 'B' }, 'Its next start is on Tue 8 Jan 09:00'],
	['a blackout in another zone', { times: [{ at: '17:00' }] }, { dates: ['2030-01-08'], timeZone: 'Asia/Tokyo' }, 'Its next start is on Tue 8 Jan 17:00'],
	['the working hours', { ...window('08:00', '17:00', [1, 3]), times: [{ at: '09:00' }, { at: '20:00' }] }, { dates: ['2001-01-01'] }, 'Its next start is on Wed 9 Jan 09:00'],
	['both, and a change of the clocks', { ...window('07:30', '14:00'), everyMs: 60 * MINUTE }, { dates: ['2030-01-08..2030-04-01'] }, 'Its next start is on Tue 2 Apr 08:00'],
	['hours that no start falls in', { ...window('08:00', '17:00'), times: [{ at: '20:00' }] }, { dates: ['2001-01-01'] }, 'skip every start before 8 Feb 2030'],
	['a blackout with no end in sight', { times: [{ at: '09:00' }] }, { dates: ['2030-01-08..9999-12-31'] }, 'skip every start before 10 Jan 2031'],
])('the next start allows for %s', (_, settings, blackout, sentence) => {
	const facts = condition({ mode: 'time', timeZone, ...settings });
	expect(verdict(facts, at('2030-01-07T12:30Z'), blackouts(blackout)).sentence).toContain(`${sentence} (Europe/Berlin).`);
});

test('the next opening allows for blackouts', () => {
	const facts = condition(window('22:00', '06:00'));
	const sentence = (dates: string) =>
		verdict(facts, at('2030-01-07T12:00Z'), blackouts({ dates: [dates], timeZone: 'Asia/Tokyo' }))
			.sentence;
	expect(sentence('2030-01-08..2030-01-09')).toContain('opens on Wed 9 Jan 22:00');
	expect(sentence('2030-01-08..2099-01-01')).toContain('cover all its working windows before');
});

test('a cooldown until the next window lasts through the present one', () => {
	const memory = { restingSince: at('2030-01-07T08:00Z') };
	const facts = condition({ ...window('08:00', '17:00'), cooldown: 'nextWindow' }, { memory });
	expect(verdict(facts, at('2030-01-07T15:59Z')).state).toBe('cooldown');
	expect(verdict(facts, at('2030-01-08T07:00Z')).state).toBe('starting');
});

describe('on time alone', () => {
	/** Looks only when the verdict asks for it, as a launcher would. */
	function startsBetween(settings: Settings, from: string, to: string, more = {}) {
		const facts = condition({ mode: 'time', timeZone, ...settings });
		const starts: string[] = [];
		for (let now = at(from); now < at(to);) {
			const result = verdict(facts, now, more);
			Object.assign(
				facts.memory,
				result.remember,
				result.starts.length > 0 && result.rememberOnStart,
			);
			if (result.starts.length > 0) starts.push(new Date(now).toISOString().slice(5, 16));
			else now = result.recheckAt;
		}
		return starts;
	}
	const nightly = { times: [{ at: '02:30' }] };

	test('a time that daylight saving skips still runs that day', () => {
		expect(startsBetween(nightly, '2030-03-30T00:00Z', '2030-04-02T00:00Z')).toEqual([
			'03-30T01:30',
			'03-31T01:30',
			'04-01T00:30',
		]);
	});

	test('a time that daylight saving repeats runs once', () => {
		const days = ['2030-10-26T12:00Z', '2030-10-28T12:00Z'] as const;
		expect(startsBetween(nightly, ...days)).toEqual(['10-27T00:30', '10-28T01:30']);
		expect(startsBetween({ everyMs: 1440 * MINUTE }, ...days)).toEqual([
			'10-26T22:00',
			'10-27T23:00',
		]);
	});

	test('an interval keeps to the window', () => {
		const settings = { ...window('08:30', '10:30'), everyMs: 60 * MINUTE };
		expect(startsBetween(settings, '2030-01-07T00:00Z', '2030-01-08T00:00Z')).toEqual([
			'01-07T08:00',
			'01-07T09:00',
		]);
	});

	test('a time in a blackout is skipped, and not made up at midnight', () => {
		const closed = blackouts({ dates: ['2030-01-08'] });
		expect(startsBetween(nightly, '2030-01-07T12:00Z', '2030-01-09T12:00Z', closed)).toEqual([
			'01-09T01:30',
		]);
	});

	test.each([
		[59, 'starting'],
		[61, 'notDue'],
	])('a start that was missed %d minutes before activation: %s', (minutes, state) => {
		const now = at('2030-01-07T01:30Z') + minutes * MINUTE;
		const facts = condition(
			{ mode: 'time', timeZone, ...nightly },
			{ activeSince: now, memory: { timeMark: 0 } },
		);
		expect(verdict(facts, now).state).toBe(state);
	});
});

test.each<[Omit<BlackoutInput, 'name'>, string, boolean]>([
	[{ dates: ['2030-12-24 to 2030-12-26'] }, '2030-12-23T22:59Z', false],
	[{ dates: ['2030-12-24 to 2030-12-26'] }, '2030-12-23T23:00Z', true],
	[{ dates: ['2030-12-24..2030-12-26'] }, '2030-12-26T22:59Z', true],
	[{ dates: ['2030-12-24..2030-12-26'] }, '2030-12-26T23:00Z', false],
	[{ dates: ['2030/12/24'], timeZone: 'Asia/Tokyo' }, '2030-12-23T15:00Z', true],
	[{ weekdays: [6, 7] }, '2030-01-06T12:00Z', true],
	[{ weekdays: [6, 7] }, '2030-01-07T12:00Z', false],
	[{ weekdays: [1], workflows: 'finance *' }, '2030-01-07T12:00Z', true],
	[{ weekdays: [1], workflows: 'Sales *' }, '2030-01-07T12:00Z', false],
])('the blackout %j at %s blocks: %s', (blackout, time, blocks) => {
	const { state } = verdict(
		condition({ timeZone }, {}, 'Finance (EU)'),
		at(time),
		blackouts(blackout),
	);
	expect(state).toBe(blocks ? 'blackout' : 'starting');
});

test.each([
	['2030-02-30', 'must be a date such as'],
	['24.12.2030', 'must be a date such as'],
	['2030-12-26 to 2030-12-24', 'must not end before it begins'],
])('%s is no blackout date', (date, rule) => {
	expect(() => blackouts({ dates: [date] })).toThrow(rule);
});

test.each([
	['*', 'Anything', true],
	['*(eu)', 'Finance (EU)', true],
	['f*n*e', 'Finance', true],
	['Finance', 'Finance (EU)', false],
	['F.nance', 'Finance', false],
	['ab*ba', 'aba', false],
])('the pattern %s matches %s: %s', (pattern, name, matches) => {
	expect(matchesPattern(pattern, name)).toBe(matches);
});
