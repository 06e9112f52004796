import { parentPort, workerData } from 'node:worker_threads';
import type { QueueError } from '../model/errors';
import type { WorkbookReply, WorkbookRequest } from './workbook';
import { readSheet } from './xlsx';

const { file, sheet } = workerData as WorkbookRequest;
const reply = (message: WorkbookReply): void => parentPort!.postMessage(message);

readSheet(Buffer.from(file), sheet).then(reply, ({ code, problem, fix }: QueueError) =>
	reply({ code, problem, fix }),
);
