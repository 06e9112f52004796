import type { Subject } from '../../operation';
import { count } from './count.operation';

export const resource: Subject = { value: 'resource', name: 'Resource', operations: [count] };
