import { median, ROUNDS } from './measure';
import { figure, row, table } from './report';

const SIZES = { '200 B': 200, '10 KiB': 10 * 1024, '500 KiB': 500 * 1024 };

/** A table of operations by value size. `measure` times them all on `count` resources. */
export async function bySize(
	title: string,
	counts: number[],
	measure: (count: number, bytes: number) => Promise<Record<string, number>>,
): Promise<void> {
	const columns: Array<Array<Record<string, number>>> = [];
	for (const [index, bytes] of Object.values(SIZES).entries()) {
		const rounds = [];
		for (let round = 0; round <= ROUNDS; round++) rounds.push(await measure(counts[index], bytes));
		columns.push(rounds.slice(1));
	}
	table(title, ['Operation', ...Object.keys(SIZES)]);
	for (const work of Object.keys(columns[0][0])) {
		row(work, ...columns.map((rounds) => figure(median(rounds.map((times) => times[work])))));
	}
}
