import type { VNode } from 'preact';
import { call, instanceUrl, saveFile } from '../api';
import { prettyJson } from '../format';
import { Button, OutsideLink } from '../ui/button';
import { CopyBox } from '../ui/copy-box';
import { Dialog } from '../ui/dialog';
import { WhenLoaded } from '../ui/states';
import { notLive, useLoad } from '../use-load';

/** A launch condition is a workflow's trigger, so this hands over a workflow. */
export function CreateCondition({ queue, onClose }: { queue: string; onClose: () => void }): VNode {
	const loaded = useLoad(
		async (signal) => prettyJson((await call('conditions/workflow', { queue }, signal)).workflow),
		[],
		notLive,
	);
	const { data: workflow } = loaded;
	const editor = instanceUrl ? `${instanceUrl.replace(/\/$/, '')}/workflow/new` : null;
	return (
		<Dialog
			title="Create a launch condition"
			closeLabel="Done"
			onClose={onClose}
			sideActions={
				workflow && (
					<Button icon="download" onClick={() => saveFile(workflow, `${queue} workflow.json`)}>
						Download as a file
					</Button>
				)
			}
		>
			<p>Here is a workflow that starts whenever “{queue}” has work.</p>
			<ol class="steps">
				<li>Copy the workflow below.</li>
				<li>
					Open <OutsideLink href={editor}>a new workflow in n8n</OutsideLink>, and paste it on the
					canvas.
				</li>
				<li>Check the trigger's credential, add your own steps after it, and publish.</li>
			</ol>
			<WhenLoaded loaded={loaded}>
				{(text) => <CopyBox label="Workflow" rows={7} text={text} />}
			</WhenLoaded>
		</Dialog>
	);
}
