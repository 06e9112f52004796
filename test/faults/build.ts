import { build } from 'esbuild';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const SHARING = {
	faults: { killProcess: 4 },
	timing: { gapMs: 1500, perSecond: 100, resources: 300 },
	roles: ['producer', 'sharer'],
} as const;

const PROCESSES = {
	faults: { killProcess: 4 },
	timing: { gapMs: 1500, perSecond: 20, resources: 1500 },
	roles: ['producer', 'splitter'],
} as const;

const STORAGE = {
	faults: {},
	timing: {
		perSecond: 100,
		resources: 500,
		storage: { archiveAfterMs: 500, duringChange: [], besideJobs: true },
	},
	roles: ['producer', 'worker'],
} as const;

/** Bugs put in on purpose, each with the violation that the checker must then report. */
export const BREAKAGES = {
	'a repeated call is run again': {
		file: 'core/modules/dispatch.lua',
		from: /if sequence >= \S+ then/,
		to: 'if false then',
		faults: { lostReply: 32 },
		timing: { gapMs: 10 },
		roles: ['producer', 'worker'],
		reported: /exists \d+ times/,
	},
	'a run with no lease may still write': {
		file: 'runs/modules/runs.lua',
		from: /or Context\.refuse\('runEnded'\)/,
		to: 'or { id = request.run, untracked = true }',
		faults: { freeze: 8 },
		// One process frozen at a time, and its resources still free when it wakes.
		timing: { gapMs: 1500, retryDelayMs: 4000, perSecond: 800 },
		roles: ['producer', 'stepper'],
		reported: /changed by .* after|held by .* and/,
	},
	'a retry hands off too': {
		file: 'resources/close.lua',
		from: /not Record\.isOpen\(r\) and (?=handOff\()/,
		to: '',
		faults: { killProcess: 4 },
		timing: {},
		roles: ['producer', 'stepper'],
		reported: /has \d+ children/,
	},
	'an ID is only a count': {
		file: 'resources/modules/add.lua',
		from: /ctx\.mark or '-'/,
		to: "'-00000000' or '-'",
		faults: { lostWrites: 2 },
		timing: { gapMs: 500 },
		roles: ['producer', 'worker'],
		reported: /given twice/,
	},
	'a group forgets what is in hand': {
		...SHARING,
		file: 'groups/modules/limits.lua',
		from: / - line:count\(STAGES\.held\)/,
		to: '',
		reported: /of tenant \d+ were in hand at once/,
	},
	'a rate counts only half its period': {
		...SHARING,
		file: 'groups/modules/limits.lua',
		from: /ctx\.now - rate\.periodMs/,
		to: 'ctx.now - rate.periodMs / 2',
		reported: /started within one period/,
	},
	'a Postpone holds no group back': {
		...SHARING,
		file: 'groups/modules/pauses.lua',
		from: /state\.pausesGroups = true/,
		to: '',
		reported: /while it was held back/,
	},
	"a group's starts are never cleared away": {
		...SHARING,
		file: 'groups/modules/limits.lua',
		from: /Writes\.buffer\(.*rateEnds.*/,
		to: '',
		reported: /starts is left/,
	},
	"a failed run's group comes back in parts": {
		...SHARING,
		file: 'groups/modules/bursts.lua',
		from: /waiting\.extra\.burst/,
		to: 'false',
		// The parts are due as far apart as the delay's jitter sets them.
		timing: { ...SHARING.timing, gapMs: 6000, retryDelayMs: 500 },
		reported: /came again without/,
	},
	'superseded ones complete although the latest failed': {
		...SHARING,
		file: 'groups/modules/settle.lua',
		from: /byQueue\(ctx, r, reason/,
		to: 'byQueue(ctx, r, nil',
		reported: /did not end with/,
	},
	'a follow-up does not wait': {
		...SHARING,
		file: 'resources/modules/reuse.lua',
		from: /Record\.isOpen\(r\) or nil/,
		to: 'nil',
		reported: /before .* of its row/,
	},
	'a name has a slot too many': {
		...SHARING,
		file: 'slots/modules/claims.lua',
		from: />= math\.min/,
		to: '> math.min',
		reported: /held a slot at once/,
	},
	'a borrowed resource spends attempts': {
		...SHARING,
		file: 'runs/modules/ending.lua',
		from: /if r\.queue\.state\.reusable then/,
		to: 'if false then',
		reported: /did not come back/,
	},
	'a parent does not wait for its last child': {
		...PROCESSES,
		file: 'family/modules/family.lua',
		from: /openOf\(split\) == 0/,
		to: 'openOf(split) <= 1',
		reported: /ended before its child/,
	},
	'a parent that has failed fast ends again': {
		...PROCESSES,
		file: 'core/modules/finish.lua',
		from: /parent\.extra\.aside ~= 'children' or/,
		to: "parent.extra.aside ~= 'children' and split.total > 100 or",
		reported: /ended \d+ times/,
	},
	'a deleted child counts as completed': {
		...PROCESSES,
		file: 'resources/modules/remove.lua',
		from: /'skipped'/,
		to: "'completed'",
		reported: /shows the counts/,
	},
	'the first failure stops no other child': {
		...PROCESSES,
		file: 'core/modules/finish.lua',
		from: /Family\.failUnstarted.*/,
		to: '',
		reported: /started after its parent had failed/,
	},
	"a large parent's follow-up is forgotten": {
		...PROCESSES,
		file: 'resources/modules/copies.lua',
		from: /r\.extra\.followUpTo = \{.*/,
		to: '',
		reported: /has 0 follow-ups/,
	},
	'a second decision overrules the first': {
		...PROCESSES,
		file: 'review/decide.lua',
		from: /extra\.aside ~= 'review'/,
		to: "extra.aside ~= 'review' and r.status ~= 'new'",
		reported: /was confirmed, but another stands/,
	},
	'a retry forgets the approval': {
		...PROCESSES,
		file: 'review/modules/approvals.lua',
		from: /r\.extra\.review, review\.passedBy = review, takeOf\(r, run\)/,
		to: 'r.extra.approved = nil',
		reported: /sent for review \d+ times/,
	},
	'only the first event of a step is written': {
		...PROCESSES,
		file: 'events/modules/events.lua',
		from: /ipairs\(events\)/,
		to: 'ipairs({ events[1] })',
		reported: /was written 0 times/,
	},
	'an event whose run fails is given up': {
		...PROCESSES,
		file: 'resources/modules/attempts.lua',
		from: /left and left <= 1 and not excused/,
		to: 'r.extra.event',
		reported: /was never heard/,
	},
	'the row of a deleted resource still counts': {
		...STORAGE,
		file: 'archive/begin-turn.lua',
		from: /result\.returned or result\.deleted, id\)/,
		to: "result.returned or redis.call('ZREM', queue.keys.shadowed, id) and {}, id)",
		reported: /was deleted, and is back/,
	},
	'a resource comes back from the archive without its files': {
		...STORAGE,
		file: 'archive/bring-back.lua',
		from: /, 'files' }/,
		to: ' }',
		reported: /has not its files/,
	},
	'moving frees a reference': {
		...STORAGE,
		file: 'archive/end-turn.lua',
		from: /Remove\.unlink/,
		to: 'Remove.remove',
		reported: /no longer blocks/,
	},
	'a change of key passes over values': {
		...STORAGE,
		file: 'encryption/rewrite.lua',
		from: /content ~= ''/,
		to: "content ~= '' and name ~= 'values'",
		reported: /cannot be read with the last key/,
	},
	'a run that is refused for its key is to blame': {
		...STORAGE,
		file: 'runs/modules/runs.lua',
		from: /run\.lackedKey = true/,
		to: '',
		reported: /spent an attempt for a key/,
	},
} as const;
export type Breakage = keyof typeof BREAKAGES;

/** Bundles the actor with the library, so that a killed process is back at once. */
export async function buildActor(folder: string, breakage?: Breakage) {
	// Scripts are read from the folder above the code that loads them.
	const outfile = join(folder, 'store/redis/actor.js');
	const entryPoints = [join(__dirname, 'actor.ts')];
	await build({ entryPoints, outfile, bundle: true, platform: 'node', logLevel: 'error' });
	await cp(join(__dirname, '../../lib/store'), join(folder, 'store'), { recursive: true });
	if (breakage) {
		const { file, from, to } = BREAKAGES[breakage];
		const path = join(folder, 'store', file);
		const source = await readFile(path, 'utf8');
		if (!from.test(source)) throw new Error(`${file} no longer holds ${String(from)}`);
		await writeFile(path, source.replace(from, to));
	}
	return outfile;
}
