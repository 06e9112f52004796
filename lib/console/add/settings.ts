import type { ImportQuery } from '../../api/contract';
import { MAPPED_FIELDS } from '../../import/words';

/** What the person has set or answered about one file. */
export type Settings = Omit<ImportQuery, 'format' | 'fileName' | 'zone'>;

/** A type is declared as `<column>:<type>`. */
export const typedColumn = (declared: string): string =>
	declared.slice(0, declared.lastIndexOf(':'));

/** Drops what was set for columns that another header, separator or sheet has done away with. */
export function withinColumns(settings: Settings, columns: string[]): Settings {
	const kept = {
		...settings,
		omit: settings.omit?.filter((column) => columns.includes(column)),
		type: settings.type?.filter((declared) => columns.includes(typedColumn(declared))),
	};
	for (const field of MAPPED_FIELDS) if (!columns.includes(kept[field] ?? '')) delete kept[field];
	if (!kept.reference) delete kept.ifExists;
	return kept;
}
