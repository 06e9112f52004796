import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Problem } from '../problem';
import { refreshAll, type Loaded } from '../use-load';
import { Button } from './button';
import { fieldAtFault } from './field-at-fault';
import { Icon, type IconName } from './icon';

interface EmptyProps {
	icon: IconName;
	title: string;
	children?: ComponentChildren;
	action?: ComponentChildren;
}

export function Empty({ icon, title, children, action }: EmptyProps): VNode {
	return (
		<div class="empty">
			<span class="empty-icon">
				<Icon name={icon} />
			</span>
			<h2>{title}</h2>
			{children && <p>{children}</p>}
			{action}
		</div>
	);
}

export function Note(props: { tone?: 'warning' | 'good'; children: ComponentChildren }): VNode {
	const icon = props.tone === 'good' ? 'check' : (props.tone ?? 'info');
	return (
		<div class={`note ${props.tone ?? ''}`}>
			<Icon name={icon} />
			<div>{props.children}</div>
		</div>
	);
}

export function ProblemNote(props: {
	problem?: Problem;
	children?: ComponentChildren;
}): VNode | null {
	const { problem, children } = props;
	const note = useRef<HTMLDivElement>(null);
	const field = problem && fieldAtFault(problem);
	useEffect(() => {
		const control = field?.control;
		if (note.current?.closest('dialog')) {
			control?.focus();
			note.current.scrollIntoView({ block: 'nearest' });
		}
		control?.setAttribute('aria-invalid', 'true');
		return () => control?.removeAttribute('aria-invalid');
	}, [problem]);
	if (!problem) return null;
	return (
		<div ref={note} class="note bad" role="alert">
			<Icon name="warning" />
			<div>
				<strong>{field ? problem.inWordsOf(field) : problem.message}.</strong> {problem.fix}
			</div>
			{children}
		</div>
	);
}

export function Loading(): VNode {
	return (
		<div class="loading" role="status">
			<span class="spinner" /> Loading…
		</div>
	);
}

/** Shows what was loaded. After a failed update the last good data stays, under the problem. */
export function WhenLoaded<Data>(props: {
	loaded: Loaded<Data>;
	children: (data: Data) => ComponentChildren;
}): VNode {
	const { data, problem } = props.loaded;
	return (
		<>
			<ProblemNote problem={problem}>
				<Button onClick={refreshAll}>Try again</Button>
			</ProblemNote>
			{data === undefined ? !problem && <Loading /> : props.children(data)}
		</>
	);
}
