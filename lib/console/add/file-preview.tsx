import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { ImportPreview } from '../../api/contract';
import { Problem } from '../problem';
import { Button } from '../ui/button';
import type { Bound } from '../ui/fields';
import { Note, ProblemNote, WhenLoaded } from '../ui/states';
import type { Loaded } from '../use-load';
import { Account } from './account';
import { FileFields } from './file-fields';
import { FileLayout } from './file-layout';
import { FileRows, plannedFate } from './file-rows';
import { withinColumns, type Settings } from './settings';

/** How one file will be read, and all that decides it. Give it a new key for another file. */
export function FilePreview(
	props: Bound<Settings> & { loaded: Loaded<ImportPreview | null>; fileName: string },
): VNode {
	const { loaded, fileName, ...bound } = props;
	const { value: settings, onChange } = bound;
	// The last one stays while the next loads, so that no field loses the keyboard's focus.
	const latest = useRef<ImportPreview | undefined>(undefined);
	const preview = (latest.current = loaded.data ?? latest.current);
	const findings = useRef<HTMLDivElement>(null);
	const { question, refusal } = loaded.data ?? {};

	useEffect(() => {
		if (preview) onChange(withinColumns(settings, preview.columns));
	}, [JSON.stringify(preview?.columns)]);

	useEffect(() => {
		if (question) findings.current?.scrollIntoView({ block: 'nearest' });
	}, [question?.text]);

	const answer = (answers: Settings) => (): void => {
		onChange({ ...settings, ...answers });
		findings.current?.focus();
	};
	const problem = refusal && !question ? new Problem(refusal.problem, refusal.fix) : undefined;
	return (
		<>
			<FileLayout {...bound} {...{ preview, fileName }} />
			<div ref={findings} class="findings" tabIndex={-1} aria-live="polite">
				{question && (
					<Note tone="warning">
						<strong>{question.text}.</strong>
						<div class="row" role="group" aria-label="Answers">
							{question.choices.map(({ label, settings: answers }) => (
								<Button key={label} onClick={answer(answers)}>
									{label}
								</Button>
							))}
						</div>
					</Note>
				)}
				<ProblemNote problem={problem} />
				<WhenLoaded loaded={loaded}>
					{(data) => data && <Account {...data} labelOf={plannedFate} />}
				</WhenLoaded>
			</div>
			{preview && !loaded.problem && (
				<>
					<div class="field compact" aria-busy={!loaded.data}>
						<p class="hint">
							The first and last rows of each kind. Ticked columns go into each resource's value.
						</p>
						<FileRows {...bound} preview={preview} />
					</div>
					{preview.columns.length > 0 && <FileFields {...bound} columns={preview.columns} />}
				</>
			)}
		</>
	);
}
