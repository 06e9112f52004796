import type { VNode } from 'preact';
import type { ImportPreview } from '../../api/contract';
import type { Fate } from '../../import/words';
import { formatNumber } from '../format';
import { Note } from '../ui/states';

interface Props extends Pick<ImportPreview, 'fates' | 'notes'> {
	labelOf: (fate: Fate) => string;
}

/** Every row of the file, under its fate. */
export function Account({ fates, notes, labelOf }: Props): VNode {
	return (
		<>
			<ul class="account" aria-label="Rows by what happens to them" tabIndex={0}>
				{fates.map(({ fate, count, rows }) => (
					<li key={fate}>
						<strong>
							{labelOf(fate)}: {formatNumber(count)}
						</strong>{' '}
						<span class="muted">
							({count === 1 ? 'row' : 'rows'} {rows})
						</span>
					</li>
				))}
			</ul>
			{notes.length > 0 && <Note>{notes.join(' ')}</Note>}
		</>
	);
}
