import { Worker } from 'node:worker_threads';
import { limitExceeded, QueueError } from '../model/errors';
import type { Sheet } from './xlsx';

export interface WorkbookRequest {
	file: Uint8Array;
	sheet?: string;
}
export type WorkbookReply = Sheet | Pick<QueueError, 'code' | 'problem' | 'fix'>;

const CAPS = { memoryMiB: 256, seconds: 60 };

/** One at a time, so that the cap on memory holds for the process. */
let turn: Promise<unknown> = Promise.resolve();

/** Reads in a thread of its own, so that no workbook can stall or kill the process. */
export function readWorkbook(
	request: WorkbookRequest,
	signal?: AbortSignal,
	caps = CAPS,
): Promise<Sheet> {
	const sheet = turn.then(() => {
		// A preview that the page has dropped must not hold up the one that it is waiting for.
		if (signal?.aborted)
			throw new QueueError('cancelled', 'The request was dropped', 'Send it again.');
		return readInThread(request, caps);
	});
	turn = sheet.then(
		() => undefined,
		() => undefined,
	);
	return sheet;
}

async function readInThread(request: WorkbookRequest, caps: typeof CAPS): Promise<Sheet> {
	const script = require.resolve('./workbook-thread');
	const thread = new Worker(script, {
		workerData: request,
		resourceLimits: { maxOldGenerationSizeMb: caps.memoryMiB },
		// Run from its source, the thread needs a loader.
		execArgv: script.endsWith('.ts') ? ['--require', 'tsx/cjs'] : [],
	});
	const over = (limit: string): QueueError =>
		limitExceeded(
			`Reading the workbook takes more than the limit of ${limit}`,
			'Save the sheet as CSV, or remove the sheets and columns that are not needed.',
		);
	let timer: NodeJS.Timeout | undefined;
	try {
		const reply = await new Promise<WorkbookReply>((resolve, reject) => {
			timer = setTimeout(() => reject(over(`${caps.seconds} seconds`)), caps.seconds * 1000);
			thread.on('message', resolve).on('error', (error: NodeJS.ErrnoException) => {
				const isFull = error.code === 'ERR_WORKER_OUT_OF_MEMORY';
				reject(isFull ? over(`${caps.memoryMiB} MiB of memory`) : error);
			});
		});
		if ('problem' in reply) throw new QueueError(reply.code, reply.problem, reply.fix);
		return reply;
	} finally {
		clearTimeout(timer);
		await thread.terminate();
	}
}
