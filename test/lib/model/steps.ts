// The random input. Each mix leans toward some of the rules, so that short runs get deep into them.
import fc from 'fast-check';

/** Each key as often as its value says. */
const weighted = (weights) =>
	fc.constantFrom(...Object.entries(weights).flatMap(([key, times]) => Array(times).fill(key)));
const rarely = (arbitrary, usual, times) =>
	fc.oneof({ arbitrary: fc.constant(usual), weight: times }, { arbitrary, weight: 1 });

const EVERY_OPERATION = {
	create: 3,
	take: 4,
	takeWhole: 1,
	getById: 2,
	getByValue: 2,
	modify: 2,
	unlock: 2,
	completed: 2,
	failed: 1,
	retry: 2,
	postpone: 1,
	reopen: 2,
	delete: 1,
	requeue: 1,
	end: 2,
	maxAttempts: 1,
	pause: 1,
	groupSettings: 1,
	resume: 1,
	wait: 1,
};
const BUSY_GROUPS = { queues: { A: 12, B: 1 }, groups: 'ggghhhii-', plain: 5, fair: false };

export const MIXES = {
	'any operations': { queues: { A: 2, B: 1 }, groups: 'gh--', plain: 1, fair: false, more: {} },
	"groups' limits and pauses": {
		...BUSY_GROUPS,
		more: { create: 8, take: 10, completed: 8, postpone: 4, wait: 6, groupSettings: 3, resume: 2 },
	},
	'groups that take turns': {
		...BUSY_GROUPS,
		fair: true,
		more: { create: 10, take: 18, completed: 12, retry: 4, unlock: 4, delete: 3 },
	},
	'whole groups': {
		...BUSY_GROUPS,
		more: { create: 12, take: 1, takeWhole: 14, completed: 5, end: 7, wait: 7, delete: 3 },
	},
	'slots and a reusable queue': {
		...BUSY_GROUPS,
		// A waiter would count as gone if the clock jumped.
		more: {
			wait: 0,
			end: 8,
			acquire: 6,
			queueUp: 14,
			release: 6,
			addLogin: 4,
			borrow: 8,
			giveBack: 6,
			closeLogin: 2,
		},
	},
};

/** A queue's first settings, and the steps. `plain` is how much rarer it makes all that stands out. */
export function scripts({ queues, groups, plain, fair, more }) {
	const tags = fc.subarray(['x', 'y', 'z']);
	const priority = rarely(fc.constantFrom(1, 1_000_000), 0, plain);
	const item = fc.record({
		value: fc.nat(5),
		reference: fc.constantFrom(...Array(1 + plain).fill(null), 'r1', 'r2', 'r3'),
		ifExists: fc.constantFrom(undefined, 'skip', 'addAgain', 'replace', 'replace'),
		priority,
		tags,
		group: fc.constantFrom(...[...groups].map((name) => (name === '-' ? null : name))),
		when: rarely(fc.constantFrom('later', 'soon', 'expired', 'expiring'), 'now', 2 * plain),
	});
	const lock = fc.constantFrom(false, true, true, 'dated');
	const someTags = rarely(tags, [], 3 * plain);
	const settings = {
		parallel: fc.constantFrom(1, 1, 2, 3, 1000),
		fair: rarely(fc.constant(!fair), fair, 4),
		rate: fc.option(
			fc.record({ count: fc.integer({ min: 1, max: 4 }), periodMs: fc.constantFrom(2000, 7000) }),
			{ freq: 2 },
		),
	};
	const step = fc.record({
		operation: weighted({ ...EVERY_OPERATION, ...more }),
		run: fc.nat(2),
		queue: weighted(queues),
		pick: fc.nat(1000),
		number: fc.integer({ min: 1, max: 4 }),
		items: fc.array(item, { minLength: 1, maxLength: plain > 1 ? 6 : 3, size: 'max' }),
		locks: fc.record({ read: lock, write: lock }),
		filter: fc.record({ all: someTags, any: someTags, none: someTags }),
		changes: fc.record({ value: fc.nat(5), priority, tags }, { requiredKeys: [] }),
		which: fc.constantFrom('read', 'write', 'both'),
		outcome: fc.constantFrom('succeeded', 'failed', 'rejected'),
		settings: fc.record(settings, { requiredKeys: [] }),
		holdBack: fc.constantFrom(undefined, undefined, 'group', 'group', 'queue'),
		gathering: fc.constantFrom(
			{ quietMs: 0, longestWaitMs: 0, size: 1000 },
			{ quietMs: 2000, longestWaitMs: 5000, size: 5 },
			{ quietMs: 3000, longestWaitMs: 60_000, size: 1000 },
		),
		latestOnly: fc.boolean(),
	});
	return fc.tuple(
		fc.record(settings),
		fc.array(fc.noBias(step), { minLength: 20, maxLength: 70, size: 'max' }),
	);
}
