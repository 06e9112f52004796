export const ROUNDS = 5;

export function median(samples: number[]): number {
	return samples.toSorted((first, second) => first - second)[Math.floor(samples.length / 2)];
}

export async function milliseconds(work: () => Promise<unknown>): Promise<number> {
	const startedAt = performance.now();
	await work();
	return performance.now() - startedAt;
}

export async function perSecond(count: number, work: () => Promise<unknown>): Promise<number> {
	return (count * 1000) / (await milliseconds(work));
}

/** Runs the contenders in turn, once to warm up and then five times, and returns their medians. */
export async function alternate(...contenders: Array<() => Promise<number>>): Promise<number[]> {
	const samples = contenders.map((): number[] => []);
	for (let round = 0; round <= ROUNDS; round++) {
		for (const [index, contender] of contenders.entries()) {
			const sample = await contender();
			if (round > 0) samples[index].push(sample);
		}
	}
	return samples.map(median);
}

export async function repeat(
	times: number,
	work: (index: number) => Promise<unknown>,
): Promise<void> {
	for (let index = 0; index < times; index++) await work(index);
}
