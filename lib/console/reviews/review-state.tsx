// How a resource shows its review, in its queue's list and in its details.
import type { VNode } from 'preact';
import type { Resource, Review } from '../../model/resource';
import { linkTo } from '../route';
import { useMay } from '../session';
import { Badge, Time, type Fact } from '../ui/text';

export function ReviewBadge({ review: { decision, by } }: { review: Review }): VNode {
	if (decision === null) return <Badge tone="warning">In review</Badge>;
	const words = decision === 'approved' ? 'Approved' : 'Rejected';
	return (
		<span title={`${words} by ${by}`}>
			<Badge>{words}</Badge>
		</span>
	);
}

function Waiting({ queue, id }: Resource): VNode {
	const words = 'Waits for a person';
	if (!useMay('review')) return <>{words}</>;
	return <a href={linkTo('reviews', { queue, resource: id })}>{words}</a>;
}

export function reviewFacts(resource: Resource): Fact[] {
	if (!resource.review) return [];
	const { decision, by, decidedAt, note, assignee, comment } = resource.review;
	const decided = `${decision === 'approved' ? 'Approved' : 'Rejected'} by ${by}`;
	return [
		['Review', decision ? decided : <Waiting {...resource} />],
		['Decided', decidedAt && <Time at={decidedAt} />],
		['Assignee', assignee],
		['Note for the reviewer', note],
		["Reviewer's comment", comment],
	];
}
