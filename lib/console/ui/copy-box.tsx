import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { Button } from './button';
import { CodeField } from './fields';

export function CopyBox(props: { label: string; text: string; rows: number }): VNode {
	const box = useRef<HTMLDivElement>(null);
	const [outcome, setOutcome] = useState('');
	function copy(): void {
		box.current?.querySelector('textarea')?.select();
		// `navigator.clipboard` is missing where n8n is reached over plain HTTP.
		setOutcome(document.execCommand('copy') ? 'Copied.' : 'Press Ctrl+C or ⌘C to copy it.');
	}
	return (
		<div ref={box} class="stack">
			<CodeField
				readOnly
				label={props.label}
				rows={props.rows}
				value={props.text}
				onChange={() => {}}
			/>
			<div class="row">
				<Button kind="primary" icon="copy" onClick={copy}>
					Copy
				</Button>
				<span role="status" class="muted">
					{outcome}
				</span>
			</div>
		</div>
	);
}
