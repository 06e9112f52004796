import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { holdView } from '../route';
import { useAction } from '../use-load';
import { Button } from './button';
import { ProblemNote } from './states';

interface DialogProps {
	title: string;
	wide?: boolean;
	/** There is unsaved input, so closing asks first. */
	dirty?: boolean;
	/** The input has been sent, so closing cannot discard it. */
	busy?: boolean;
	closeLabel?: string;
	onClose: () => void;
	onSubmit?: () => void;
	/** Buttons at the right of the foot, after Cancel. */
	actions?: ComponentChildren;
	/** Buttons at the left of the foot. */
	sideActions?: ComponentChildren;
	children: ComponentChildren;
}

/** A menu closes with its items, so its own button stands for them. */
function focusedOpener(): HTMLElement | null {
	const focused = document.activeElement as HTMLElement | null;
	return focused?.closest('.popover-owner')?.querySelector('button') ?? focused;
}

/** Open for as long as it is rendered. The browser keeps the focus inside it. */
export function Dialog(props: DialogProps): VNode {
	const { title, wide, dirty, busy, closeLabel = 'Cancel', onClose, onSubmit } = props;
	const element = useRef<HTMLDialogElement>(null);
	const titleId = useId();
	const [asking, setAsking] = useState(false);
	const requestClose = (): void => (dirty || busy ? setAsking(true) : onClose());

	useLayoutEffect(() => {
		const opener = focusedOpener();
		const dialog = element.current;
		dialog?.showModal();
		const first = '.dialog-body :is(input, textarea, select, [aria-selected=true]):enabled';
		const target = dialog?.querySelector(first) ?? dialog?.querySelector('.dialog-end button');
		(target as HTMLElement | null)?.focus();
		// A control that is removed takes the focus with it, and keys would no longer reach the dialog.
		const removals = new MutationObserver(() => {
			if (document.activeElement === document.body) dialog?.focus();
		});
		removals.observe(dialog!, { childList: true, subtree: true });
		return () => {
			removals.disconnect();
			dialog?.close();
			opener?.focus();
			// That fails if the opener is gone, or under a second dialog that closes with this one.
			queueMicrotask(() => {
				if (document.activeElement !== document.body) return;
				(opener?.isConnected ? opener : document.querySelector('main'))?.focus();
			});
		};
	}, []);

	useLayoutEffect(() => (dirty ? holdView(() => setAsking(true)) : undefined), [dirty]);
	useLayoutEffect(() => setAsking(false), [busy]);

	return (
		<>
			<dialog
				ref={element}
				class={wide ? 'wide' : ''}
				aria-labelledby={titleId}
				tabIndex={-1}
				onKeyDown={(event) => {
					// Browsers let a page refuse `cancel` only once in a row, but the key every time.
					if (event.key !== 'Escape' || document.querySelector(':popover-open')) return;
					event.preventDefault();
					event.stopPropagation();
					requestClose();
				}}
				onCancel={(event) => {
					// A file field's own `cancel` bubbles up to here.
					if (event.target !== element.current) return;
					event.preventDefault();
					requestClose();
				}}
			>
				<form
					onSubmit={(event) => {
						event.preventDefault();
						onSubmit?.();
					}}
				>
					<div class="dialog-head">
						<h2 id={titleId}>{title}</h2>
						<Button kind="quiet" icon="close" label="Close dialog" onClick={requestClose} />
					</div>
					<div class="dialog-body">{props.children}</div>
					<div class="dialog-foot">
						{props.sideActions}
						<div class="dialog-end">
							<Button onClick={requestClose}>{closeLabel}</Button>
							{props.actions}
						</div>
					</div>
				</form>
			</dialog>
			{asking && (
				<Dialog
					title={busy ? 'Close before it has finished?' : 'Discard your changes?'}
					closeLabel={busy ? 'Keep waiting' : 'Keep editing'}
					onClose={() => setAsking(false)}
					actions={
						<Button kind="danger" onClick={onClose}>
							{busy ? 'Close anyway' : 'Discard'}
						</Button>
					}
				>
					<p>
						{busy
							? 'It is already under way, and closing does not stop it.'
							: 'What you entered has not been saved.'}
					</p>
				</Dialog>
			)}
		</>
	);
}

interface FormProps extends Pick<DialogProps, 'title' | 'dirty' | 'onClose' | 'children'> {
	submitLabel: string;
	danger?: boolean;
	/** What the person must know first has yet to load. */
	disabled?: boolean;
	/** The dialog closes when this succeeds, and shows the problem when it fails. */
	onSubmit: () => Promise<unknown>;
}

/** A dialog that does one thing: a form to save, or a step to confirm. */
export function FormDialog(props: FormProps): VNode {
	const { submitLabel, danger, disabled, onSubmit, children, ...rest } = props;
	const action = useAction();
	return (
		<Dialog
			{...rest}
			busy={action.busy}
			onSubmit={() => action.run(() => onSubmit().then(rest.onClose))}
			actions={
				<Button submit kind={danger ? 'danger' : 'primary'} disabled={disabled} busy={action.busy}>
					{submitLabel}
				</Button>
			}
		>
			{children}
			<ProblemNote problem={action.problem} />
		</Dialog>
	);
}
