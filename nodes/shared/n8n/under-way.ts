import type { Execution } from './engine';

/** Every execution in this process, followed or not, since any may call a sub-workflow of ours. */
const underWay = new Map<string | undefined, Execution>();

export function noteUnderWay(execution: Execution): void {
	const { id, finishing } = execution;
	underWay.set(id, execution);
	const forget = (): unknown => underWay.get(id) === execution && underWay.delete(id);
	finishing.then(forget, forget);
}

export const executionUnderWay = (id: string | undefined): Execution | undefined =>
	underWay.get(id);
