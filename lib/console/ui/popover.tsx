import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';

const HOVER_DELAY_MS = 350;

interface Props {
	/** What the button shows. */
	trigger: ComponentChildren;
	class: string;
	label?: string;
	/** Also opens while the pointer rests on it. */
	hover?: boolean;
	/** Closes when a button in it is pressed. */
	menu?: boolean;
	children: ComponentChildren;
}

/** A button with a panel. The browser places the panel, and closes it on Escape or a click outside. */
export function Popover({ trigger, label, hover, menu, children, ...rest }: Props): VNode {
	const id = useId();
	const button = useRef<HTMLButtonElement>(null);
	const panel = useRef<HTMLDivElement>(null);
	const timer = useRef(0);
	const [open, setOpen] = useState(false);
	useEffect(() => () => clearTimeout(timer.current), []);

	const hoverTo = (force: boolean) => (): void => {
		clearTimeout(timer.current);
		const options = { force, source: button.current ?? undefined };
		timer.current = window.setTimeout(() => panel.current?.togglePopover(options), HOVER_DELAY_MS);
	};
	return (
		<span
			class="popover-owner"
			onMouseEnter={hover ? hoverTo(true) : undefined}
			onMouseLeave={hover ? hoverTo(false) : undefined}
		>
			<button
				ref={button}
				type="button"
				class={rest.class}
				aria-label={label}
				popovertarget={id}
				popovertargetaction={hover ? 'show' : 'toggle'}
			>
				{trigger}
			</button>
			<div
				ref={panel}
				id={id}
				popover="auto"
				class={`popover ${menu ? 'menu' : ''}`}
				onBeforeToggle={(event) => setOpen(event.newState === 'open')}
				onClick={({ target }) => {
					if (menu && (target as Element).closest('button, a')) panel.current?.hidePopover();
				}}
			>
				{open && children}
			</div>
		</span>
	);
}
