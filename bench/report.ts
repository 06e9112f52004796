export type Target = { atLeast: number } | { atMost: number };

const missed: string[] = [];

export function figure(value: number): string {
	return value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
}

/** Starts a Markdown table, so that the output can go into the docs as it is. */
export function table(title: string, columns: string[]): void {
	console.log(`\n### ${title}\n`);
	row(...columns);
	row(...columns.map(() => '---'));
}

export function row(...cells: string[]): void {
	console.log(`| ${cells.join(' | ')} |`);
}

/** The text of a target, saying whether `value` meets it. */
export function verdict(
	work: string,
	value: number,
	target: Target | undefined,
	unit = 'x',
): string {
	if (!target) return '';
	const holds = 'atLeast' in target ? value >= target.atLeast : value <= target.atMost;
	if (!holds) missed.push(work);
	const wanted = 'atLeast' in target ? `at least ${target.atLeast}` : `at most ${target.atMost}`;
	return `${wanted}${unit}${holds ? '' : ', missed'}`;
}

export function ratioRow(work: string, ours: number, peer: number, target?: Target): void {
	const ratio = ours / peer;
	row(work, figure(ours), figure(peer), `${ratio.toFixed(2)}x`, verdict(work, ratio, target));
}

export function summary(): void {
	console.log(missed.length === 0 ? '\nNo target was missed.' : `\nMissed: ${missed.join('; ')}.`);
}
