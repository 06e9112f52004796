// What the list of resources says while it searches, and when it has no rows.
import type { VNode } from 'preact';
import { formatNumber, plural } from '../format';
import { Button } from '../ui/button';
import { Empty, Note } from '../ui/states';
import { clearSearch, type Filter } from './filter';
import type { Found } from './use-resources';

export function SearchState(props: {
	running?: Found;
	found?: Found;
	inTab: number;
	onStop: () => void;
}): VNode | null {
	const { running, found, inTab, onStop } = props;
	const evaluatedAt = ({ scanned }: Found): string =>
		`${formatNumber(Math.min(scanned, inTab))} of ${plural(inTab, 'resource')}`;
	if (running) {
		return (
			<div class="note searching">
				<span role="status">Searching… looked at {evaluatedAt(running)}</span>
				<progress aria-label="Search" max={inTab} value={running.scanned} />
				<Button onClick={onStop}>Stop searching</Button>
			</div>
		);
	}
	if (found?.stopped) {
		return (
			<Note tone="warning">
				The search was stopped after {evaluatedAt(found)}, so there may be more matches.
			</Note>
		);
	}
	return found?.long ? (
		<p class="hint">A long search does not update by itself. Press Refresh to repeat it.</p>
	) : null;
}

const NOTHING_WITH_STATUS = {
	new: 'Nothing is waiting',
	inProgress: 'Nothing is in progress',
	completed: 'Nothing has been completed',
	failed: 'Nothing has failed',
};

export function Nothing(props: {
	filter: Filter;
	laterPage: boolean;
	ofEvents: boolean;
	onAdd?: () => void;
}): VNode {
	const { filter, laterPage, ofEvents, onAdd } = props;
	if (filter.searching) {
		return (
			<Empty
				icon="search"
				title={laterPage ? 'No more matches' : 'Nothing matches'}
				action={<Button onClick={clearSearch}>Show everything</Button>}
			>
				Looked for resources where {filter.words.join(', and ')}.
				{filter.search.tag && ' A tag must be spelt out in full, in the same letter case.'}
			</Empty>
		);
	}
	if (filter.where.withoutArchive)
		return <Empty icon="queue" title="Nothing outside the archive" />;
	if (filter.status) return <Empty icon="queue" title={NOTHING_WITH_STATUS[filter.status]} />;
	if (ofEvents) return <Empty icon="bolt" title="No event is waiting" />;
	return (
		<Empty
			icon="queue"
			title="This queue is empty"
			action={onAdd && <Button onClick={onAdd}>Add the first resources</Button>}
		>
			A resource is one piece of work, such as an invoice. Workflows add them with the Resource
			Queue node{onAdd && ', and you can add them from a spreadsheet'}.
		</Empty>
	);
}
