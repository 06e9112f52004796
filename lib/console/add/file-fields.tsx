import type { VNode } from 'preact';
import { DATE_ORDERS, FIELD_LABELS, type DateOrder, type MappedField } from '../../import/words';
import type { IfExists } from '../../model/resource';
import { SelectField, type Bound, type Choices } from '../ui/fields';
import { withinColumns, type Settings } from './settings';

const IF_EXISTS_CHOICES: Choices<IfExists> = [
	['skip', 'Skip the row'],
	['addAgain', 'Add again once finished'],
	['replace', 'Replace'],
];

/** Which columns fill the fields of each resource. */
export function FileFields(props: Bound<Settings> & { columns: string[] }): VNode {
	const { columns, value: settings, onChange } = props;
	const picker = (field: MappedField): VNode => (
		<SelectField
			label={FIELD_LABELS[field]}
			value={settings[field] ?? ''}
			choices={[['', 'No column'], ...columns.map((name) => [name, name] as const)]}
			onChange={(column) => onChange(withinColumns({ ...settings, [field]: column }, columns))}
		/>
	);
	return (
		<>
			<div class="field">
				<div class="fields">
					{picker('reference')}
					{picker('priority')}
					{picker('tags')}
					{settings.reference && (
						<SelectField<IfExists>
							label="If the reference exists"
							value={settings.ifExists ?? 'skip'}
							choices={IF_EXISTS_CHOICES}
							onChange={(ifExists) => onChange({ ...settings, ifExists })}
						/>
					)}
				</div>
				<p class="hint">
					A reference, such as an invoice number, keeps work from being added twice. Unless you
					choose otherwise, a row is skipped if an earlier row or a resource in the queue has its
					reference.
				</p>
			</div>
			<details>
				<summary>Group and dates</summary>
				<div class="fields">
					{picker('group')}
					{picker('notBefore')}
					{picker('dueBy')}
					{picker('expiresAt')}
					<SelectField<string>
						label="Order of these dates"
						value={settings.dateOrder ?? ''}
						choices={[['', 'Ask if in doubt'], ...Object.entries(DATE_ORDERS)]}
						onChange={(order) =>
							onChange({ ...settings, dateOrder: (order || undefined) as DateOrder | undefined })
						}
					/>
				</div>
			</details>
		</>
	);
}
