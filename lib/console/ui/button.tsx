import type { ComponentChildren, VNode } from 'preact';
import { refreshAll } from '../use-load';
import { Icon, type IconName } from './icon';

export interface ButtonProps {
	kind?: 'primary' | 'danger' | 'quiet';
	icon?: IconName;
	/** The full name, for a button whose text does not say enough or that has none. */
	label?: string;
	submit?: boolean;
	disabled?: boolean;
	/** Unlike a disabled button, a busy one keeps the keyboard's focus. */
	busy?: boolean;
	onClick?: () => void;
	children?: ComponentChildren;
}

export function Button(props: ButtonProps): VNode {
	const { kind = '', icon, label, submit, disabled, busy, onClick, children } = props;
	return (
		<button
			type={submit ? 'submit' : 'button'}
			class={`button ${kind} ${children ? '' : 'square'}`}
			aria-label={label}
			title={children ? undefined : label}
			disabled={disabled}
			aria-disabled={busy}
			onClick={busy ? undefined : onClick}
		>
			{busy ? <span class="spinner" /> : icon && <Icon name={icon} />}
			{children}
		</button>
	);
}

export function RefreshButton(): VNode {
	return (
		<Button icon="refresh" onClick={refreshAll}>
			Refresh
		</Button>
	);
}

/** A new tab is outside n8n's sandbox, which n8n's editor needs to be. */
export function OutsideLink(props: { href: string | null; children: ComponentChildren }): VNode {
	if (!props.href) return <>{props.children}</>;
	return (
		<a href={props.href} target="_blank" rel="noopener noreferrer">
			{props.children}
			<Icon name="outside" />
		</a>
	);
}
