import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { asProblem } from '../problem';
import { refreshAll } from '../use-load';
import { Button } from './button';
import { Icon } from './icon';

interface Message {
	text: string;
	bad?: boolean;
}

let show: (message: Message) => void = () => undefined;

/** Says that a change was made, and brings the page up to date. */
export function reportDone(text: string): void {
	show({ text });
	refreshAll();
}

/** For work that has no dialog in which to show its problem. It resolves to what to report. */
export function attempt(work: () => Promise<string>): void {
	work().then(reportDone, (error: unknown) => {
		const { message, fix } = asProblem(error);
		show({ text: `${message}. ${fix}`, bad: true });
	});
}

export function Toasts(): VNode {
	const [message, setMessage] = useState<Message>();
	show = setMessage;
	useEffect(() => {
		if (message?.bad) return;
		const timer = setTimeout(() => setMessage(undefined), 6000);
		return () => clearTimeout(timer);
	}, [message]);
	return (
		<div class="toasts" role="status">
			{message && (
				<div class={`toast ${message.bad ? 'bad' : 'good'}`}>
					<Icon name={message.bad ? 'warning' : 'check'} />
					<span>{message.text}</span>
					<Button kind="quiet" icon="close" label="Dismiss" onClick={() => setMessage(undefined)} />
				</div>
			)}
		</div>
	);
}
