import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ImportQuery, Output } from '../../api/contract';
import { formatMiB, LIMITS } from '../../model/limits';
import { upload } from '../api';
import { formatNumber, plural, viewerZone } from '../format';
import { Problem } from '../problem';
import { Button } from '../ui/button';
import { Dialog } from '../ui/dialog';
import { CodeField } from '../ui/fields';
import { Icon } from '../ui/icon';
import { Note, ProblemNote, WhenLoaded } from '../ui/states';
import { Tabs } from '../ui/tabs';
import { notLive, refreshAll, useAction, useLoad } from '../use-load';
import { FileLayout, FileMapping, type Layout, type Mapping } from './file-mapping';

const EXAMPLE = `e.g.
[
  { "reference": "INV-1001", "priority": 5, "value": { "amount": 120.5 } },
  { "reference": "INV-1002", "value": { "amount": 80 } }
]`;

function withinLimit(content: Blob): Blob {
	if (content.size <= LIMITS.importBytes) return content;
	throw new Problem(
		`That is larger than the limit of ${formatMiB(LIMITS.importBytes)}`,
		'Split it, and add each part.',
	);
}

export function AddDialog({ queue, onClose }: { queue: string; onClose: () => void }): VNode {
	const [source, setSource] = useState('file');
	const [text, setText] = useState('');
	const [{ file, round }, setChosen] = useState<{ file?: File; round: number }>({ round: 0 });
	const [layout, setLayout] = useState<Layout>({});
	const [mapping, setMapping] = useState<Mapping>({});
	const [report, setReport] = useState<Output<'import/add'>>();
	const adding = useAction();
	const reading: ImportQuery = { fileName: file?.name, zone: viewerZone, ...layout };
	const preview = useLoad(
		async (signal) =>
			file && !report ? upload('import/preview', reading, withinLimit(file), signal) : null,
		[round, layout],
		notLive,
	);

	function readAgain(next: Layout): void {
		setLayout(next);
		setMapping({});
		adding.clear();
	}

	async function add(): Promise<void> {
		const content = source === 'file' ? file : text.trim() && new Blob([text]);
		if (!content) throw new Problem('There is nothing to add', 'Choose a file, or paste JSON.');
		const how: ImportQuery =
			source === 'file' ? { ...reading, ...mapping } : { format: 'json', zone: viewerZone };
		setReport(await upload('import/add', { queue, ...how }, withinLimit(content)));
		refreshAll();
	}

	if (report) {
		return (
			<Dialog key="report" title={`Added to “${queue}”`} closeLabel="Done" onClose={onClose}>
				<Note tone={report.added > 0 ? 'good' : 'warning'}>
					<strong>{plural(report.added, 'resource')} added.</strong>{' '}
					{formatNumber(report.duplicates)} skipped as{' '}
					{report.duplicates === 1 ? 'a duplicate' : 'duplicates'}.
				</Note>
				{report.duplicates > 0 && (
					<p>
						A duplicate has the same reference as an earlier row, or as a resource in the queue that
						has not failed.
					</p>
				)}
			</Dialog>
		);
	}

	const total = source === 'file' ? preview.data?.total : undefined;
	return (
		<Dialog
			wide
			title={`Add resources to “${queue}”`}
			dirty={text.trim() !== '' || file !== undefined}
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
								readAgain({});
							}}
						/>
						{file && (
							<FileLayout
								layout={layout}
								preview={preview.data ?? undefined}
								onChange={readAgain}
								key={round}
							/>
						)}
						{file && (
							<WhenLoaded loaded={preview}>
								{(data) =>
									data && <FileMapping preview={data} value={mapping} onChange={setMapping} />
								}
							</WhenLoaded>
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
