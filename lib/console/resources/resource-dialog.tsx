import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Output } from '../../api/contract';
import type { QueueInfo } from '../../model/queue';
import { call } from '../api';
import { asProblem } from '../problem';
import { useMay } from '../session';
import { Button } from '../ui/button';
import { Dialog, FormDialog } from '../ui/dialog';
import { useForm } from '../ui/fields';
import { Note, ProblemNote } from '../ui/states';
import { Tabs } from '../ui/tabs';
import { reportDone } from '../ui/toast';
import { notLive, useAction, useLoad } from '../use-load';
import { ChildList } from './children';
import { RepairEffect, repairOne, REPAIRS, scopeOf, type Repair } from './repairs';
import { Files, History, ResourceFacts } from './resource-details';
import { changesOf, draftOf, isInHands, ResourceForm, SaveWarning } from './resource-form';

interface Props {
	queue: QueueInfo;
	id: string;
	onClose: () => void;
}

export function ResourceDialog(props: Props): VNode | null {
	const { queue, id, onClose } = props;
	const [round, setRound] = useState(0);
	const { data, problem } = useLoad(
		(signal) => call('resources/get', { queue: queue.name, id }, signal),
		[round],
		notLive,
	);
	if (data)
		return <Editor key={round} {...props} opened={data} onReload={() => setRound(round + 1)} />;
	if (!problem) return null;
	return (
		<Dialog title={`Resource ${id}`} closeLabel="Close" onClose={onClose}>
			<ProblemNote problem={problem} />
		</Dialog>
	);
}

function Editor(props: Props & { opened: Output<'resources/get'>; onReload: () => void }): VNode {
	const { queue, id, onClose, onReload } = props;
	// The version that the person saw is the one that a save is checked against.
	const [{ resource, history, parentQueue }] = useState(props.opened);
	const form = useForm(draftOf(resource));
	const mayManage = useMay('manage');
	const saving = useAction();
	const [tab, setTab] = useState('details');
	const [repair, setRepair] = useState<Repair>();
	const [clearNotBefore, setClearNotBefore] = useState(false);

	async function save(): Promise<void> {
		if (form.dirty) {
			// A refusal points at its field.
			setTab('details');
			const saved = await call('resources/edit', {
				queue: queue.name,
				id,
				...changesOf(form),
				expectedVersion: resource.version,
			});
			const takenAway = isInHands(resource) && !isInHands(saved);
			reportDone(
				`Resource ${id} was saved${takenAway ? ', and taken from the run that had it' : ''}.`,
			);
		}
		onClose();
	}

	async function carryOut(chosen: Repair): Promise<void> {
		try {
			const outcome = await repairOne(chosen, resource, clearNotBefore);
			onClose();
			reportDone(
				`Resource ${id} ${outcome === 'done' ? `was ${chosen.done}` : `${chosen.needless}, so nothing was changed`}.`,
			);
		} catch (error) {
			if (asProblem(error).code !== 'conflict') throw error;
			// It shows where the resource can be loaded again.
			saving.run(() => Promise.reject(error));
		}
	}

	const locked = resource.locks.read !== null || resource.locks.write !== null;
	const repairs = REPAIRS.filter(({ action }) => action !== 'release' || locked);
	return (
		<>
			<Dialog
				wide
				title={`Resource ${id}${resource.reference ? ` · ${resource.reference}` : ''}`}
				dirty={form.dirty}
				closeLabel={mayManage ? 'Cancel' : 'Close'}
				onClose={onClose}
				onSubmit={() => saving.run(save)}
				actions={
					mayManage && (
						<Button submit kind="primary" busy={saving.busy}>
							Save
						</Button>
					)
				}
				sideActions={
					mayManage &&
					repairs.map((words) => (
						<Button key={words.action} icon={words.icon} onClick={() => setRepair(words)}>
							{words.label}
						</Button>
					))
				}
			>
				<Tabs
					label="Parts of the resource"
					value={tab}
					onChange={setTab}
					tabs={[
						{ id: 'details', label: 'Details' },
						...(resource.children
							? [{ id: 'children', label: 'Children', count: resource.children.total }]
							: []),
						{ id: 'history', label: 'History', count: history.length },
						{ id: 'files', label: 'Files', count: resource.files.length },
					]}
				>
					{tab === 'details' && (
						<div class="with-aside">
							<ResourceForm form={form} resource={resource} readOnly={!mayManage} />
							<ResourceFacts resource={resource} queue={queue} parentQueue={parentQueue} />
						</div>
					)}
					{tab === 'children' && <ChildList resource={resource} />}
					{tab === 'history' && <History entries={history} />}
					{tab === 'files' && <Files resource={resource} />}
				</Tabs>
				<SaveWarning form={form} resource={resource} />
				<ProblemNote problem={saving.problem}>
					{saving.problem?.code === 'conflict' && (
						<Button onClick={onReload}>
							{form.dirty ? 'Discard mine and load theirs' : 'Load it again'}
						</Button>
					)}
				</ProblemNote>
			</Dialog>
			{repair && (
				<FormDialog
					title={repair.question(`resource ${id}`)}
					submitLabel={repair.label}
					danger={repair.action === 'delete'}
					onClose={() => setRepair(undefined)}
					onSubmit={() => carryOut(repair)}
				>
					<RepairEffect
						repair={repair}
						scope={scopeOf([resource])}
						clearNotBefore={{ value: clearNotBefore, onChange: setClearNotBefore }}
					/>
					{form.dirty && (
						<Note tone="warning">Your unsaved changes will be lost. Save first to keep them.</Note>
					)}
				</FormDialog>
			)}
		</>
	);
}
