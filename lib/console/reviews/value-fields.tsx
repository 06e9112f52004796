import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { formatNumber } from '../format';
import { Button } from '../ui/button';
import { Check, Field, SelectField } from '../ui/fields';
import {
	blankLike,
	isBranch,
	pathOf,
	type Branch,
	type Draft,
	type FieldProblem,
	type Leaf,
} from './value-draft';

const PARTS_AT_ONCE = 50;
const LONG_TEXT = 45;

interface Props<Part = Draft> {
	label: string;
	draft: Part;
	/** Its path in the value. */
	at: string;
	fault?: FieldProblem;
	/** In a list of records: the letters to allow for each field, so that the rows line up. */
	widths?: Map<string, number>;
	onChange: (draft: Draft) => void;
}

export function ValueFields({ draft, ...props }: Props): VNode {
	return isBranch(draft) ? <Group draft={draft} {...props} /> : <Entry draft={draft} {...props} />;
}

function Entry({ label, draft, at, fault, widths, onChange }: Props<Leaf>): VNode {
	const { kind, was, typed } = draft;
	const own = fault?.at === at ? fault : undefined;
	const element = useRef<HTMLDivElement>(null);
	useEffect(() => {
		if (own) element.current?.querySelector<HTMLElement>('input, textarea')?.focus();
	}, [own]);
	const type = (now: string | boolean): void => onChange({ ...draft, typed: now });
	// An <input> would drop line breaks.
	const isLong = typeof was === 'string' && (was.length > LONG_TEXT || /[\r\n]/.test(was));
	const control = {
		value: String(typed ?? was ?? ''),
		'aria-invalid': own && true,
		onInput: (event: { currentTarget: { value: string } }) => type(event.currentTarget.value),
	};
	return (
		<div
			ref={element}
			class={`value-entry ${isLong ? 'whole' : ''}`}
			style={{ '--letters': Math.max(widths?.get(label) ?? String(was).length, label.length) }}
		>
			{kind === 'switch' ? (
				<Check label={label} value={(typed ?? was) === true} onChange={type} />
			) : (
				<Field label={label} hint={own && `It ${own.rule}.`}>
					{(ids) =>
						isLong ? (
							<textarea rows={3} {...ids} {...control} />
						) : (
							<input type="text" autocomplete="off" {...ids} {...control} />
						)
					}
				</Field>
			)}
			{was === null && typed && (
				<SelectField
					bare
					label={`Store ${label} as`}
					value={kind}
					choices={[
						['text', 'As text'],
						['number', 'As a number'],
					]}
					onChange={(chosen) => onChange({ ...draft, kind: chosen })}
				/>
			)}
		</div>
	);
}

function widthsOf(rows: Branch['parts']): Map<string, number> {
	const widths = new Map<string, number>();
	for (const [name, part] of rows.flatMap(([, row]) => (isBranch(row) ? row.parts : []))) {
		const letters = isBranch(part) ? 0 : Math.min(String(part.was).length, LONG_TEXT);
		widths.set(name, Math.max(widths.get(name) ?? 0, letters));
	}
	return widths;
}

function Group({ label, draft, at, fault, widths, onChange }: Props<Branch>): VNode {
	const { parts } = draft;
	const isList = draft.kind === 'list';
	const [shown, setShown] = useState(PARTS_AT_ONCE);
	const added = useRef(0);
	const set = (changed: Branch['parts']): void => onChange({ ...draft, parts: changed });
	useEffect(() => {
		const faulty = parts.findIndex(([name], position) =>
			`${fault?.at}.`.startsWith(`${pathOf(at, draft, name, position)}.`),
		);
		if (fault && faulty >= shown) setShown(faulty + 1);
	}, [fault]);
	const add = (): void => {
		set([...parts, [`new ${added.current++}`, blankLike(parts[0][1])]]);
		setShown(shown + 1);
	};

	const partWidths = isList ? widthsOf(parts.slice(0, shown)) : widths;
	const rows = parts.slice(0, shown).map(([name, part], position) => {
		const title = isList ? `${label} ${position + 1}` : name || '(no name)';
		const fields = (
			<ValueFields
				key={name}
				label={title}
				draft={part}
				at={pathOf(at, draft, name, position)}
				fault={fault}
				widths={partWidths}
				onChange={(changed) => set(parts.with(position, [name, changed]))}
			/>
		);
		if (!isList) return fields;
		const remove = (): void => set(parts.toSpliced(position, 1));
		return (
			<div key={name} class="value-row whole">
				{fields}
				<Button kind="quiet" icon="trash" label={`Remove ${title}`} onClick={remove} />
			</div>
		);
	});
	return (
		<fieldset class="value-group whole">
			<legend class={at ? '' : 'unseen'}>{label}</legend>
			<div class="value-parts">
				{rows}
				{parts.length === 0 && <span class="none">Empty</span>}
				{parts.length > shown ? (
					<div class="whole">
						<Button icon="down" onClick={() => setShown(shown * 4)}>
							Show more of the {formatNumber(parts.length)}
						</Button>
					</div>
				) : (
					isList &&
					parts.length > 0 && (
						<div class="whole">
							<Button icon="plus" label={`Add to ${label}`} onClick={add}>
								Add
							</Button>
						</div>
					)
				)}
			</div>
		</fieldset>
	);
}
