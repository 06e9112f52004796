import type { Resource } from './resource';

/** null is for a resource that has no such time, kind, group, parent or review. */
export type SortKey = number | string | null;

const instant = (time: string | null): SortKey => (time === null ? null : Date.parse(time));

export const SORT_KEYS = {
	createdAt: ({ createdAt }) => instant(createdAt),
	updatedAt: ({ updatedAt }) => instant(updatedAt),
	startedAt: ({ startedAt }) => instant(startedAt),
	finishedAt: ({ finishedAt }) => instant(finishedAt),
	dueBy: ({ dueBy }) => instant(dueBy),
	handlingMs: ({ handlingMs }) => handlingMs,
	failureKind: ({ failureKind }) => failureKind,
	group: ({ group }) => group,
	parentId: ({ parentId }) => parentId,
	review: ({ review }) => (review ? (review.decision ?? 'pending') : null),
	assignee: ({ review }) => review?.assignee ?? null,
} satisfies Record<string, (resource: Resource) => SortKey>;

export type SortField = keyof typeof SORT_KEYS;
export const SORT_FIELDS = Object.keys(SORT_KEYS) as [SortField, ...SortField[]];
