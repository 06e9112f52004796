import type { VNode } from 'preact';
import { setParams, type Params } from '../route';
import { RefreshButton } from '../ui/button';
import { Tabs } from '../ui/tabs';
import { PageHead } from '../ui/text';
import { Conditions } from './conditions';
import { Blackouts, Flags, Pools } from './controls';
import { RunHistory } from './run-history';
import { Slots } from './slots';

const PARTS: Array<{ id: string; label: string; View: (props: { params: Params }) => VNode }> = [
	{ id: 'conditions', label: 'Conditions', View: Conditions },
	{ id: 'history', label: 'Run history', View: RunHistory },
	{ id: 'pools', label: 'Pools', View: Pools },
	{ id: 'slots', label: 'Named slots', View: Slots },
	{ id: 'flags', label: 'Flags', View: Flags },
	{ id: 'blackouts', label: 'Blackouts', View: Blackouts },
];

export function LaunchPage({ params }: { params: Params }): VNode {
	const { id, View } = PARTS.find((part) => part.id === params.tab) ?? PARTS[0];
	return (
		<>
			<PageHead
				title="Launch conditions"
				about="What starts your workflows, and what holds them back."
			>
				<RefreshButton />
			</PageHead>
			<Tabs
				label="Launch conditions"
				tabs={PARTS}
				value={id}
				onChange={(tab) => setParams({ tab, before: undefined, condition: undefined })}
			>
				<View params={params} />
			</Tabs>
		</>
	);
}
