import type { ComponentChildren, VNode } from 'preact';
import { useId } from 'preact/hooks';
import { formatNumber } from '../format';
import type { Bound } from './fields';

export interface Tab<Id> {
	id: Id;
	label: string;
	count?: number;
}

export function Tabs<Id extends string>(
	props: Bound<Id> & { label: string; tabs: Array<Tab<Id>>; children: ComponentChildren },
): VNode {
	const { label, tabs, value, onChange, children } = props;
	const prefix = useId();

	function moveByKey(event: KeyboardEvent): void {
		const at = tabs.findIndex(({ id }) => id === value);
		const moves: Record<string, number> = {
			ArrowLeft: at - 1,
			ArrowRight: at + 1,
			Home: 0,
			End: -1,
		};
		const next = event.key in moves && tabs.at(moves[event.key] % tabs.length);
		if (!next) return;
		event.preventDefault();
		onChange(next.id);
		document.getElementById(`${prefix}-${next.id}`)?.focus();
	}

	return (
		<>
			<div class="tabs" role="tablist" aria-label={label} onKeyDown={moveByKey}>
				{tabs.map((tab) => (
					<button
						key={tab.id}
						id={`${prefix}-${tab.id}`}
						type="button"
						role="tab"
						aria-selected={tab.id === value}
						aria-controls={prefix}
						tabIndex={tab.id === value ? 0 : -1}
						onClick={() => onChange(tab.id)}
					>
						{tab.label}{' '}
						{tab.count !== undefined && <span class="count">{formatNumber(tab.count)}</span>}
					</button>
				))}
			</div>
			<div id={prefix} class="stack" role="tabpanel" aria-labelledby={`${prefix}-${value}`}>
				{children}
			</div>
		</>
	);
}
