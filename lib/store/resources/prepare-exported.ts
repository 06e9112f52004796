import { invalidInput } from '../../model/errors';
import { exportedStateSchema, type Exported, type ExportedReview } from '../../model/exported';
import { waitsForChildren } from '../../model/family';
import { parse } from '../../model/parse';
import { isOpen } from '../../model/resource';
import type { StoredReview } from '../core/layout';
import { encodePayload } from '../core/payload';
import { encodeActor } from '../core/actors';
import type { Prepared } from './prepare';

/** An export does not say which node asked, so an approval lets the resource past none. */
function encodeReview({ requestedBy, requestedAt, by, ...review }: ExportedReview): StoredReview {
	return {
		step: '',
		requestedBy: encodeActor(requestedBy),
		requestedAt,
		note: review.note ?? undefined,
		assignee: review.assignee ?? undefined,
		decision: review.decision ?? undefined,
		by: by ? encodeActor({ type: 'person', name: by }) : undefined,
		comment: review.comment ?? undefined,
		decidedAt: review.decidedAt ?? undefined,
	};
}

/** Gives a new resource the state that it had when it was exported. No run comes with it. */
export function withExportedState(item: Prepared, exported: Exported): Prepared {
	if (item.ifExists) {
		throw invalidInput(
			'An export comes as it was, so it cannot replace resources or add them again',
			'Import it with duplicates skipped.',
		);
	}
	const { takenBy, attempt, attemptsLeft, reason, result, locks, sharesReference, ...state } =
		parse(exportedStateSchema, exported);
	const status = takenBy && isOpen(state.status) ? 'new' : state.status;
	const extra = { ...item.extra, reason: reason ?? undefined };
	if (status === 'failed') extra.failure = state.failureKind ?? undefined;
	if (state.startedAt || state.finishedAt) {
		extra.earlier = {
			startedAt: state.startedAt ?? undefined,
			finishedAt: (!isOpen(status) && state.finishedAt) || undefined,
			handlingMs: state.handlingMs ?? undefined,
		};
	}
	if (state.parentId) extra.parent = state.parentId;
	if (state.review) extra.review = encodeReview(state.review);
	if (state.review && !state.review.decision && status === 'inProgress') extra.aside = 'review';
	if (sharesReference && item.reference) extra.shares = sharesReference;
	if (!isOpen(status)) delete extra.notBefore;
	for (const kind of ['read', 'write'] as const) {
		const lock = locks?.[kind];
		if (!lock || !isOpen(status) || (lock.runId && !lock.releaseAt)) continue;
		extra[kind] = {
			owner: lock.runId ?? `${lock.owner.type}:${lock.owner.name}`,
			actor: encodeActor(lock.owner),
			run: lock.runId ? true : undefined,
			releaseAt: lock.releaseAt ?? undefined,
		};
	}
	// Its children cannot be tied to it again. Ready, it would be split twice; Failed, it would free its reference.
	if (waitsForChildren(exported)) {
		extra.write = {
			owner: 'system:Import',
			actor: encodeActor({ type: 'system', name: 'Import' }),
		};
		extra.progress = { text: 'Imported without its children. Mark it Completed or Failed.' };
	}
	const hasResult = status === 'completed' && result !== undefined;
	return {
		...item,
		extra,
		state: { status, attempt, left: attemptsLeft ?? undefined },
		result: hasResult ? encodePayload(result, 'result') : undefined,
	};
}
