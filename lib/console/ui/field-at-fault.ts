import type { FieldWords, Problem } from '../problem';

/** What `Field` and `CheckList` note on their element, so that a refusal can find them. */
export interface Named {
	/** The field's path in the request. `bind` gives the form's own name for it. */
	name?: string;
	/** How many of the request's units make one of the field's, such as 1000 for seconds. */
	unit?: number;
}

export const nameAttributes = (label: string, { name, unit }: Named): object => ({
	'data-name': name,
	'data-label': label,
	'data-unit': unit,
});

/** The field on show that a refusal is about. The dialog on top comes last in the page. */
export function fieldAtFault({
	path,
}: Problem): (FieldWords & { control: HTMLElement }) | undefined {
	if (path === undefined) return undefined;
	const list = path.replace(/\.\d+$/, '');
	const field = [...document.querySelectorAll<HTMLElement>('[data-name]')].findLast(
		({ dataset }) => dataset.name === path || dataset.name === list,
	);
	if (!field) return undefined;
	const { name, label = '', unit } = field.dataset;
	return {
		label,
		unit: unit === undefined ? undefined : Number(unit),
		isEntry: name !== path,
		control: field.querySelector<HTMLElement>('input, select, textarea') ?? field,
	};
}
