import { decide } from '../../lib/launch/decision/decide';
import type { LaunchSettingsInput } from '../../lib/model/launch';
import { at, condition, MINUTE, queue, run, snapshot } from './facts';

const SLOTS = 20;
const STEP_MS = 20_000;
const MIDNIGHT = at('2030-01-07T00:00Z');
const hour = (hours: number) => MIDNIGHT + hours * 60 * MINUTE;
const inPeak = (time: number) => time >= hour(14) && time < hour(17);

function seeded(seed: number) {
	return () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
}

function workflowOf(index: number) {
	const settings: LaunchSettingsInput =
		index === 0
			? { finishBy: '17:00', maxParallel: SLOTS, priority: 9 }
			: {
					maxParallel: 2 + (index % 4),
					priority: index % 3,
					windows: index === 9 ? [{ from: '22:00', to: '06:00' }] : [],
				};
	return {
		facts: condition({ ...settings, pool: 'Robots' }, {}, `W${index}`),
		ready: 0,
		live: [] as Array<{ from: number; to: number }>,
		done: [] as Array<{ from: number; to: number }>,
		totalMs: 0,
	};
}

/** Ten workflows share twenty slots. The first must finish an afternoon delivery by 17:00. */
function simulate(judgeBy: 'recent times' | 'the all-time mean') {
	const random = seeded(7);
	const workflows = Array.from({ length: 10 }, (_, index) => workflowOf(index));
	const seen = { idleStarts: 0, wastedSlots: 0, mostRuns: 0, fullSteps: 0 };
	const used = () => workflows.reduce((total, { live }) => total + live.length, 0);

	for (let now = MIDNIGHT; now < hour(24); now += STEP_MS) {
		workflows.forEach((workflow, index) => {
			if (index === 0) workflow.ready += now === hour(1) ? 600 : now === hour(14) ? 200 : 0;
			else if (now < hour(20) && random() < 0.24) workflow.ready++;
			for (const ended of workflow.live.filter(({ to }) => to <= now)) {
				workflow.done.push(ended);
				workflow.totalMs += ended.to - ended.from;
			}
			const { facts, done } = workflow;
			const live = (workflow.live = workflow.live.filter(({ to }) => to > now));
			const recent = done.slice(-5);
			const handlingMs =
				judgeBy === 'recent times'
					? recent.reduce((total, { from, to }) => total + to - from, 0) / recent.length
					: workflow.totalMs / done.length;
			facts.watched = [
				queue(workflow.ready, { held: live.length, handlingMs: handlingMs || undefined }),
			];
			facts.slotsUsed = live.length;
			if (judgeBy === 'recent times')
				facts.runs = live.map(({ from }) => run({}, { begunAt: from }));
		});

		const pools = new Map([['robots', { slots: SLOTS, used: used() }]]);
		const verdicts = decide(
			snapshot(
				workflows.map(({ facts }) => facts),
				{ pools },
			),
			now,
		);
		for (const workflow of workflows) {
			const { starts, remember, rememberOnStart } = verdicts.get(workflow.facts.id)!;
			const memory = { ...workflow.facts.memory, ...remember, ...(starts[0] && rememberOnStart) };
			workflow.facts.memory = Object.fromEntries(
				Object.entries(memory).filter(([, value]) => value !== null),
			);
			for (let start = 0; start < starts.length; start++) {
				if (workflow.ready-- <= 0) seen.idleStarts++;
				const takesMs = (30_000 + random() * 60_000) * (inPeak(now) ? 10 : 1);
				workflow.live.push({ from: now, to: now + takesMs });
			}
		}

		const startable = workflows.some(({ facts, ready, live }, index) => {
			const closed = index === 9 && now >= hour(6) && now < hour(22);
			const cap = index === 0 ? 1 : facts.settings.maxParallel;
			return ready > 0 && !closed && live.length < cap;
		});
		if (startable && used() < SLOTS) seen.wastedSlots++;
		if (used() === SLOTS) seen.fullSteps++;
		seen.mostRuns = Math.max(seen.mostRuns, used());
	}
	const [{ done }] = workflows;
	return { ...seen, delivered: done.length, deliveredAt: Math.max(...done.map(({ to }) => to)) };
}

test('a day with a tenfold peak has no idle start and no wasted slot, and finishes on time', () => {
	const day = simulate('recent times');
	expect(day).toMatchObject({ idleStarts: 0, wastedSlots: 0, mostRuns: SLOTS, delivered: 800 });
	expect(day.fullSteps * STEP_MS).toBeGreaterThan(120 * MINUTE);
	expect(day.deliveredAt).toBeLessThanOrEqual(hour(17));
});

test('the all-time mean would have missed that time', () => {
	expect(simulate('the all-time mean').deliveredAt).toBeGreaterThan(hour(17));
});
