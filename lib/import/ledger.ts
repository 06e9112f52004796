import { z } from 'zod';
import { quote } from '../model/errors';
import { counted } from '../model/limits';
import type { NewResource } from '../model/resource';
import { isFilled, type Source } from './source';
import { FATE_LABELS, FATES, type Fate } from './words';

export const accountSchema = z.object({
	fates: z
		.array(
			z.object({
				fate: z.enum(FATES),
				count: z.int(),
				rows: z.string().describe('Such as "2-5, 9".'),
			}),
		)
		.describe('Each row is under one fate. All but added, replaced and duplicate are left out.'),
	notes: z.array(z.string()).describe('What is left out, and what else to know, in sentences.'),
});

type Span = [first: number, last: number];
const NAMED_SPANS = 5;

/** What became of each row of a file. */
export class Ledger {
	private readonly rows = new Map<Fate, number[]>(FATES.map((fate) => [fate, []]));
	private readonly firstTexts = new Map<Fate, string>();
	private readonly notes = new Set<string>();
	private readonly unreferenced: number[] = [];
	private hasReferences: boolean;
	private unit = 'row';

	constructor(hasReferenceColumn: boolean) {
		this.hasReferences = hasReferenceColumn;
	}

	/** `resources` and `fates` are in step with the entries. */
	record(source: Source, resources: NewResource[], fates: Fate[]): void {
		this.unit = source.unit.toLowerCase();
		for (const note of source.notes) this.notes.add(note);
		for (const { row, fate, cells } of source.leftOut) {
			this.rows.get(fate)!.push(row);
			if (!this.firstTexts.has(fate)) this.firstTexts.set(fate, cells.find(isFilled)!.trim());
		}
		fates.forEach((fate, index) => this.rows.get(fate)!.push(source.entries[index].row));
		resources.forEach(({ reference }, index) => {
			if (reference) this.hasReferences = true;
			else this.unreferenced.push(source.entries[index].row);
		});
	}

	count(fate: Fate): number {
		return this.rows.get(fate)!.length;
	}

	account(): z.output<typeof accountSchema> {
		const spans = new Map([...this.rows].map(([fate, rows]) => [fate, spansOf(rows)]));
		spans.set('empty', gapsBetween([...spans.values()].flat()));
		const fates = [...spans].flatMap(([fate, own]) => {
			const count = own.reduce((sum, [first, last]) => sum + last - first + 1, 0);
			return count > 0 ? { fate, count, rows: listOf(own) } : [];
		});

		const notes = [...this.notes];
		for (const [fate, text] of this.firstTexts) {
			if (fate === 'header') continue;
			const why = FATE_LABELS[fate].toLowerCase();
			notes.push(`Left out, ${why}: ${this.name(this.rows.get(fate)!)} (${quote(text)}).`);
		}
		if (this.hasReferences && this.unreferenced.length > 0) {
			const them = counted(this.unreferenced.length, 'resource');
			notes.push(
				`There is no reference in ${this.name(this.unreferenced)}, so another import of this file would add ${them} again.`,
			);
		}
		return { fates, notes };
	}

	private name(rows: number[]): string {
		const spans = spansOf(rows);
		const unit = rows.length === 1 ? this.unit : `${this.unit.replace(/y$/, 'ie')}s`;
		const more = spans.length > NAMED_SPANS ? ' and more' : '';
		return `${unit} ${listOf(spans.slice(0, NAMED_SPANS))}${more}`;
	}
}

function spansOf(rows: number[]): Span[] {
	const spans: Span[] = [];
	for (const row of Float64Array.from(rows).sort()) {
		const span = spans.at(-1);
		if (span?.[1] === row - 1) span[1] = row;
		else spans.push([row, row]);
	}
	return spans;
}

function gapsBetween(spans: Span[]): Span[] {
	return spans
		.sort(([first], [second]) => first - second)
		.map(([first], at): Span => [(spans[at - 1]?.[1] ?? 0) + 1, first - 1])
		.filter(([first, last]) => first <= last);
}

const listOf = (spans: Span[]): string =>
	spans.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(', ');
