import { createHash } from 'node:crypto';

/** The same seed gives the same numbers, from 0 up to 1. */
export function seeded(seed: string) {
	let count = 0;
	const next = () =>
		createHash('md5').update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
	return Object.assign(next, {
		between: (low: number, high: number) => low + Math.floor(next() * (high - low + 1)),
		pick: <Item>(items: Item[]) => items[Math.floor(next() * items.length)],
	});
}
export type Random = ReturnType<typeof seeded>;
