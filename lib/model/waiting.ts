// Tells whoever gave an operation its abort signal that the operation now waits for someone else.
const listeners = new WeakMap<AbortSignal, () => void>();

export function onWait(signal: AbortSignal, listener: () => void): void {
	listeners.set(signal, listener);
}

export function announceWait(signal: AbortSignal | undefined): void {
	if (signal) listeners.get(signal)?.();
}
