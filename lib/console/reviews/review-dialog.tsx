import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Input, Output } from '../../api/contract';
import type { ResourceRef } from '../../model/resource';
import { call } from '../api';
import { asProblem } from '../problem';
import { Button } from '../ui/button';
import { Dialog } from '../ui/dialog';
import { TextField } from '../ui/fields';
import { Note, ProblemNote } from '../ui/states';
import { Facts, Time, Who } from '../ui/text';
import { reportDone } from '../ui/toast';
import { notLive, useAction, useLoad } from '../use-load';
import { ReviewFile } from './review-files';
import { draftOf, FieldProblem, valueOf, withField } from './value-draft';
import { ValueFields } from './value-fields';

type Decision = Input<'reviews/decide'>['decision'];
type Props = ResourceRef & { onClose: () => void };

export function ReviewDialog(props: Props): VNode | null {
	const { queue, id, onClose } = props;
	const [round, setRound] = useState(0);
	const { data, problem } = useLoad(
		(signal) => call('reviews/get', { queue, id }, signal),
		[round],
		notLive,
	);
	if (data)
		return <Decider key={round} {...props} opened={data} onReload={() => setRound(round + 1)} />;
	if (!problem) return null;
	return (
		<Dialog title={`Review ${id}`} closeLabel="Close" onClose={onClose}>
			<ProblemNote problem={problem} />
		</Dialog>
	);
}

function Decider(props: Props & { opened: Output<'reviews/get'>; onReload: () => void }): VNode {
	const { queue, id, onClose, onReload } = props;
	// The version that the person saw is the one that is decided on.
	const [{ reference, value, files, review, version, dueBy, expiresAt }] = useState(props.opened);
	const [untouched] = useState(() => draftOf(value));
	const [draft, setDraft] = useState(untouched);
	const [comment, setComment] = useState('');
	const [chosen, setChosen] = useState<Decision>();
	const deciding = useAction();
	const name = reference ?? id;

	async function send(decision: Decision): Promise<void> {
		setChosen(decision);
		const shown = decision === 'approved' ? valueOf(draft) : value;
		const corrects = JSON.stringify(shown) !== JSON.stringify(value);
		const input = { queue, id, decision, comment, expectedVersion: version };
		await call('reviews/decide', corrects ? { ...input, value: shown } : input).catch(
			(error: unknown) => Promise.reject(withField(asProblem(error))),
		);
		onClose();
		reportDone(`${name} was ${decision}${corrects ? ', with your corrections' : ''}.`);
	}
	const deciderOf = (decision: Decision): { busy: boolean; onClick: () => void } => ({
		busy: deciding.busy && chosen === decision,
		onClick: () => deciding.run(() => send(decision)),
	});

	const { problem } = deciding;
	return (
		<Dialog
			wide
			title={`Review ${name}`}
			dirty={draft !== untouched || comment !== ''}
			busy={deciding.busy}
			onClose={onClose}
			actions={
				<>
					<Button icon="close" {...deciderOf('rejected')}>
						Reject
					</Button>
					<Button kind="primary" icon="check" {...deciderOf('approved')}>
						Approve
					</Button>
				</>
			}
		>
			{review.note && <Note>{review.note}</Note>}
			<div class="review">
				<div class="review-part">
					<ValueFields
						label="Value"
						at=""
						draft={draft}
						fault={problem instanceof FieldProblem ? problem : undefined}
						onChange={setDraft}
					/>
				</div>
				<div class="review-part stack">
					<Facts
						facts={[
							['Queue', queue],
							['Assignee', review.assignee],
							['Asked by', <Who actor={review.requestedBy} />],
							['Asked', <Time at={review.requestedAt} />],
							['Due by', dueBy && <Time at={dueBy} />],
							['Expires', expiresAt && <Time at={expiresAt} />],
						]}
					/>
					{files.map((file, index) => (
						<ReviewFile key={index} of={props} file={file} index={index} />
					))}
				</div>
			</div>
			<TextField name="comment" label="Comment" value={comment} onChange={setComment} />
			<ProblemNote problem={problem}>
				{problem?.code === 'conflict' && <Button onClick={onReload}>Load it again</Button>}
			</ProblemNote>
		</Dialog>
	);
}
