// What executions need of the library. It is loaded on first use, because n8n loads every node at its
// start, and all at once, because updating the package takes its folder away under running executions.
import type * as parts from './library-parts';

let loaded: typeof parts | undefined;

export async function library(): Promise<typeof parts> {
	return (loaded ??= await import('./library-parts'));
}
