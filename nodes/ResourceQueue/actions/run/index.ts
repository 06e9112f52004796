import type { Subject } from '../../operation';
import { getHistory } from './get-history.operation';
import { reportProgress } from './report-progress.operation';
import { requestStop } from './request-stop.operation';
import { shouldStop } from './should-stop.operation';

export const run: Subject = {
	value: 'run',
	name: 'Run',
	operations: [shouldStop, requestStop, reportProgress, getHistory],
};
