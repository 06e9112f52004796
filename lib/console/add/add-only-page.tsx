import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { useOwnQueues } from '../session';
import { Button } from '../ui/button';
import { SelectField, TextField } from '../ui/fields';
import { PageHead } from '../ui/text';
import { AddDialog } from './add-dialog';

/** All that there is for a key that may add resources but not see them. */
export function AddOnlyPage(): VNode {
	const queues = useOwnQueues();
	const [queue, setQueue] = useState(queues?.[0] ?? '');
	const [adding, setAdding] = useState(false);
	const field = { label: 'Queue', value: queue, onChange: setQueue };
	return (
		<>
			<PageHead
				title="Add resources"
				about="Your key lets you add to queues, but not look into them."
			/>
			<form
				class="card stack narrow"
				onSubmit={(event) => {
					event.preventDefault();
					setAdding(true);
				}}
			>
				{queues ? (
					<SelectField {...field} choices={queues.map((name) => [name, name] as const)} />
				) : (
					<TextField {...field} required placeholder="e.g. Invoices" />
				)}
				<Button submit kind="primary" icon="plus">
					Add resources
				</Button>
			</form>
			{adding && <AddDialog queue={queue} onClose={() => setAdding(false)} />}
		</>
	);
}
