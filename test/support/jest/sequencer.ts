import Sequencer from '@jest/test-sequencer';

type Tests = Parameters<Sequencer['sort']>[0];

const startsN8n = /\/test\/(e2e|browser|faults)\//;

/** Slow files go first, even with no timings on record, so that quick ones fill in at the end. */
export default class SlowFirstSequencer extends Sequencer {
	override async sort(tests: Tests): Promise<Tests> {
		const sorted = await super.sort(tests);
		return sorted.sort((a, b) => Number(startsN8n.test(b.path)) - Number(startsN8n.test(a.path)));
	}
}
