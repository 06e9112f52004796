import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ImportQuery, Output } from '../../api/contract';
import { FATE_LABELS } from '../../import/words';
import { formatMiB, LIMITS } from '../../model/limits';
import { upload } from '../api';
import { formatNumber, plural, viewerZone } from '../format';
import { Problem } from '../problem';
import { Button } from '../ui/button';
import { Dialog } from '../ui/dialog';
import { CodeField } from '../ui/fields';
import { Icon } from '../ui/icon';
import { Note, ProblemNote } from '../ui/states';
import { Tabs } from '../ui/tabs';
import { attempt } from '../ui/toast';
import { notLive, refreshAll, useAction, useLoad } from '../use-load';
import { Account } from './account';
import { FilePreview } from './file-preview';
import type { Settings } from './settings';

const EXAMPLE = `e.g.
[
  { "reference": "INV-1001", "priority": 5, "value": { "amount": 120.5 } },
  { "reference": "INV-1002", "value": { "amount": 80 } }
]`;

/** The page's own problems have no code. */
const REFUSALS = ['', 'invalidInput', 'limitExceeded', 'forbidden', 'queueNotFound'];

type Report = Output<'import/add'>;

function summaryOf({ added, replaced, duplicates }: Report): string {
	const skipped = `${formatNumber(duplicates)} skipped as ${duplicates === 1 ? 'a duplicate' : 'duplicates'}`;
	const newer = replaced ? `${formatNumber(replaced)} replaced. ` : '';
	return `${plural(added, 'resource')} added. ${newer}${skipped}.`;
}

function withinLimit(content: Blob): Blob {
	// An export may be of any size. The server tells it from other JSON.
	const mayBeExport = content instanceof File && /\.json$/i.test(content.name);
	if (content.size <= LIMITS.importBytes || mayBeExport) return content;
	throw new Problem(
		`That is larger than the limit of ${formatMiB(LIMITS.importBytes)}`,
		'Split it, and add each part.',
	);
}

export function AddDialog({ queue, onClose }: { queue: string; onClose: () => void }): VNode {
	const [source, setSource] = useState('file');
	const [text, setText] = useState('');
	const [{ file, round }, setChosen] = useState<{ file?: File; round: number }>({ round: 0 });
	const [settings, setSettings] = useState<Settings>({});
	const [report, setReport] = useState<Report>();
	const adding = useAction();
	const underWay = useRef<Promise<Report>>(undefined);
	const reading: ImportQuery = { fileName: file?.name, zone: viewerZone, ...settings };
	const preview = useLoad(
		async (signal) =>
			file && !report ? upload('import/preview', reading, withinLimit(file), signal) : null,
		// Leaving a column out changes nothing else, and an empty list is as good as none.
		[round, { ...settings, omit: undefined, type: undefined }, settings.type ?? []],
		notLive,
	);
	// Any sooner, and the file would be sent for another preview.
	useEffect(() => report && refreshAll(), [report]);
	// Closing does not stop an import, so its outcome is still told.
	useEffect(
		() => () => {
			const outcome = underWay.current;
			if (outcome) attempt(() => outcome.then(summaryOf));
		},
		[],
	);

	function change(next: Settings): void {
		setSettings(next);
		adding.clear();
	}

	async function add(): Promise<void> {
		const content = source === 'file' ? file : text.trim() && new Blob([text]);
		if (!content) throw new Problem('There is nothing to add', 'Choose a file, or paste JSON.');
		const how: ImportQuery = source === 'file' ? reading : { format: 'json', zone: viewerZone };
		underWay.current = upload('import/add', { queue, ...how }, withinLimit(content));
		setReport(await underWay.current.finally(() => (underWay.current = undefined)));
	}

	if (report) {
		return (
			<Dialog key="report" title={`Import into “${queue}”`} closeLabel="Done" onClose={onClose}>
				<Note tone={report.added > 0 || report.replaced ? 'good' : 'warning'}>
					<strong>{summaryOf(report)}</strong>
				</Note>
				<Account {...report} labelOf={(fate) => FATE_LABELS[fate]} />
				{report.duplicates > 0 && (
					<p>
						A duplicate has the same reference as an earlier row, or as a resource in the queue that
						has not failed.
					</p>
				)}
			</Dialog>
		);
	}

	const { data } = preview;
	const isSettled = source === 'file' && data && !data.question && !data.refusal;
	const total = isSettled ? data.fates.find(({ fate }) => fate === 'added')?.count : undefined;
	// After a failure that is no refusal, some may have been added, and its message says so.
	const isUnsaved = !adding.problem || REFUSALS.includes(adding.problem.code);
	return (
		<Dialog
			wide
			title={`Add resources to “${queue}”`}
			dirty={isUnsaved && (text.trim() !== '' || file !== undefined)}
			busy={adding.busy}
			onClose={onClose}
			onSubmit={() => adding.run(add)}
			actions={
				<Button submit kind="primary" busy={adding.busy} disabled={source === 'file' && !total}>
					{total ? `Add ${plural(total, 'resource')}` : 'Add'}
				</Button>
			}
		>
			<Tabs
				label="Source"
				value={source}
				onChange={(next) => {
					setSource(next);
					adding.clear();
				}}
				tabs={[
					{ id: 'file', label: 'From a file' },
					{ id: 'paste', label: 'Paste JSON' },
				]}
			>
				{source === 'paste' ? (
					<CodeField
						label="JSON"
						rows={12}
						placeholder={EXAMPLE}
						hint="One entry or a list. An entry is any value, or an object with “value” (or “data”) and details such as “reference”, “priority” and “tags”."
						value={text}
						onChange={setText}
					/>
				) : (
					<>
						<FilePicker
							file={file}
							onPick={(picked) => {
								setChosen({ file: picked, round: round + 1 });
								change({});
							}}
						/>
						{file && (
							<FilePreview
								key={round}
								fileName={file.name}
								loaded={preview}
								value={settings}
								onChange={change}
							/>
						)}
					</>
				)}
			</Tabs>
			<ProblemNote problem={adding.problem} />
		</Dialog>
	);
}

function FilePicker({ file, onPick }: { file?: File; onPick: (file: File) => void }): VNode {
	return (
		<label class={`drop ${file ? 'chosen' : ''}`}>
			<Icon name="upload" />
			<strong>{file?.name ?? 'Choose a file, or drop it here'}</strong>
			<span class="hint">
				{file
					? 'Choose another file'
					: 'CSV, Excel (.xlsx), JSON or JSON Lines. Each row becomes one resource.'}
			</span>
			<input
				type="file"
				accept=".csv,.tsv,.txt,.xlsx,.json,.jsonl,.ndjson"
				onChange={({ currentTarget: input }) => {
					if (input.files?.[0]) onPick(input.files[0]);
					// So that the same file can be chosen again once it has been corrected.
					input.value = '';
				}}
			/>
		</label>
	);
}
