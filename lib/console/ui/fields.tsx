import type { ComponentChildren, VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import { nameAttributes, type Named } from './field-at-fault';

export interface Bound<Value> extends Named {
	value: Value;
	onChange: (value: Value) => void;
}

export interface Form<Values> {
	values: Values;
	initial: Values;
	dirty: boolean;
	changed: (...names: Array<keyof Values>) => boolean;
	bind: <Name extends keyof Values>(name: Name) => Bound<Values[Name]>;
}

/** `start` is read once, so a live update never changes what is being typed. */
export function useForm<Values extends object>(start: Values): Form<Values> {
	const [initial] = useState(start);
	const [values, setValues] = useState(start);
	const changed = (...names: Array<keyof Values>): boolean =>
		names.some((name) => JSON.stringify(values[name]) !== JSON.stringify(initial[name]));
	return {
		values,
		initial,
		changed,
		dirty: changed(...(Object.keys(values) as Array<keyof Values>)),
		bind: (name) => ({
			name: String(name),
			value: values[name],
			onChange: (value) => setValues((old) => ({ ...old, [name]: value })),
		}),
	};
}

interface Labelled extends Named {
	label: string;
	hint?: ComponentChildren;
	/** The label is for screen readers only. */
	bare?: boolean;
}

type Control = (ids: { id: string; 'aria-describedby'?: string }) => VNode;

export function Field(props: Labelled & { children: Control }): VNode {
	const { label, hint, bare, children } = props;
	const id = useId();
	return (
		<div class="field" {...nameAttributes(label, props)}>
			<label for={id} class={bare ? 'unseen' : ''}>
				{label}
			</label>
			{children({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
			{hint && (
				<p id={`${id}-hint`} class="hint">
					{hint}
				</p>
			)}
		</div>
	);
}

interface TextProps extends Labelled, Bound<string> {
	type?: 'text' | 'password' | 'number' | 'search' | 'date' | 'datetime-local';
	placeholder?: string;
	required?: boolean;
	disabled?: boolean;
	min?: number;
	max?: number;
	step?: 'any';
	readOnly?: boolean;
	autocomplete?: string;
}

export function TextField(props: TextProps): VNode {
	const { label, hint, bare, name, unit, onChange, type, ...input } = props;
	return (
		<Field {...{ label, hint, bare, name, unit }}>
			{(ids) => (
				<input
					autocomplete="off"
					// Preact types each kind of input apart; these attributes suit them all.
					type={(type ?? 'text') as 'text'}
					max={type === 'datetime-local' ? '9999-12-31T23:59' : undefined}
					{...ids}
					{...input}
					onInput={(event) => onChange(event.currentTarget.value)}
				/>
			)}
		</Field>
	);
}

interface CodeProps extends Labelled, Bound<string> {
	rows: number;
	placeholder?: string;
	readOnly?: boolean;
}

export function CodeField({ label, hint, bare, name, onChange, ...area }: CodeProps): VNode {
	return (
		<Field {...{ label, hint, bare, name }}>
			{(ids) => (
				<textarea
					spellcheck={false}
					{...ids}
					{...area}
					onInput={(event) => onChange(event.currentTarget.value)}
				/>
			)}
		</Field>
	);
}

export type Choices<Value> = ReadonlyArray<readonly [value: Value, text: string]>;

export function SelectField<Value extends string>(
	props: Labelled & Bound<Value> & { choices: Choices<Value>; disabled?: boolean },
): VNode {
	const { label, hint, bare, name, choices, onChange, ...select } = props;
	return (
		<Field {...{ label, hint, bare, name }}>
			{(ids) => (
				<select
					{...ids}
					{...select}
					onChange={(event) => onChange(event.currentTarget.value as Value)}
				>
					{choices.map(([value, text]) => (
						<option key={value} value={value}>
							{text}
						</option>
					))}
				</select>
			)}
		</Field>
	);
}

interface CheckProps extends Bound<boolean> {
	label: string;
	bare?: boolean;
	asSwitch?: boolean;
	disabled?: boolean;
}

export function Check({ label, bare, value, onChange, asSwitch, disabled }: CheckProps): VNode {
	return (
		<label class="check">
			<input
				type="checkbox"
				role={asSwitch ? 'switch' : undefined}
				checked={value}
				disabled={disabled}
				onChange={(event) => onChange(event.currentTarget.checked)}
			/>
			<span class={bare ? 'unseen' : ''}>{label}</span>
		</label>
	);
}

export function CheckList<Value extends string>(
	props: Bound<Value[]> & { label: string; choices: Choices<Value> },
): VNode {
	const { label, choices, value: chosen, onChange } = props;
	return (
		<fieldset class="check-list" {...nameAttributes(label, props)}>
			<legend>{label}</legend>
			{choices.map(([value, text]) => (
				<Check
					key={value}
					label={text}
					value={chosen.includes(value)}
					onChange={(on) => onChange(on ? [...chosen, value] : chosen.filter((v) => v !== value))}
				/>
			))}
		</fieldset>
	);
}
