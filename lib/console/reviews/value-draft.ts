// A value as a form holds it. What the person has not touched comes back exactly as it was.
import { quote } from '../../model/errors';
import { parseTypedJson, Problem } from '../problem';

type Plain = string | number | boolean | null;

export interface Leaf {
	kind: 'text' | 'number' | 'switch';
	was: Plain;
	/** Set once the field has been touched. */
	typed?: string | boolean;
}

export interface Branch {
	kind: 'record' | 'list';
	/** In a list, the names only tell the entries apart. */
	parts: Array<[name: string, part: Draft]>;
}

export type Draft = Leaf | Branch;

export const isBranch = (draft: Draft): draft is Branch => 'parts' in draft;

export function draftOf(value: unknown): Draft {
	if (typeof value === 'object' && value !== null) {
		const parts = Object.entries(value).map(([name, part]): [string, Draft] => [
			name,
			draftOf(part),
		]);
		return { kind: Array.isArray(value) ? 'list' : 'record', parts };
	}
	const kind =
		typeof value === 'number' ? 'number' : typeof value === 'boolean' ? 'switch' : 'text';
	return { kind, was: value as Plain };
}

/** The same fields with nothing in them, for a new entry of a list. */
export function blankLike(draft: Draft): Draft {
	if (!isBranch(draft)) {
		const was = draft.kind === 'switch' ? false : draft.was === null ? null : '';
		return { kind: draft.kind, was, typed: was === '' ? '' : undefined };
	}
	const kept = draft.kind === 'list' ? draft.parts.slice(0, 1) : draft.parts;
	return { ...draft, parts: kept.map(([name, part]) => [name, blankLike(part)]) };
}

/** A refusal of one field. `at` is its path, as the server writes it. */
export class FieldProblem extends Problem {
	constructor(
		readonly at: string,
		readonly rule: string,
		fix: string,
	) {
		super(`${at ? `The field ${quote(at)}` : 'The value'} ${rule}`, fix);
	}
}

export const pathOf = (at: string, { kind }: Branch, name: string, position: number): string =>
	`${at}${at && '.'}${kind === 'list' ? position : name}`;

function numberOf(typed: string, at: string): number {
	const text = typed.trim();
	if (!/^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(text))
		throw new FieldProblem(at, 'must be a number', 'Write it like 1234.50.');
	// 25.000 is twenty-five in some countries and twenty-five thousand in others.
	if (/^-?[1-9]\d{0,2}\.\d{3}$/.test(text)) {
		const fix = `Write ${text.replace('.', '')} or ${text}0.`;
		throw new FieldProblem(at, 'can be read in two ways', fix);
	}
	try {
		return parseTypedJson(text, at) as number;
	} catch {
		throw new FieldProblem(at, 'has too many digits to be stored exactly', 'Shorten it.');
	}
}

export function valueOf(draft: Draft, at = ''): unknown {
	if (isBranch(draft)) {
		const parts = draft.parts.map(
			([name, part], position) => [name, valueOf(part, pathOf(at, draft, name, position))] as const,
		);
		return draft.kind === 'list' ? parts.map(([, part]) => part) : Object.fromEntries(parts);
	}
	const { kind, was, typed } = draft;
	if (typed === undefined || (was !== '' && typed === String(was ?? ''))) return was;
	return kind === 'number' ? numberOf(String(typed), at) : typed;
}

const SCHEMA_REFUSAL = /^The value does not match the schema of .*: the field "(.*?)" (.*)$/s;

/** The server's refusal of a value, pointing at its field if it names one. */
export function withField(problem: Problem): Problem {
	const [, at, rule] = SCHEMA_REFUSAL.exec(problem.message) ?? [];
	return at ? new FieldProblem(at, rule, 'The queue accepts no other value.') : problem;
}
