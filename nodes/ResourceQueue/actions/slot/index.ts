import type { Subject } from '../../operation';
import { acquire } from './acquire.operation';
import { release } from './release.operation';

export const slot: Subject = { value: 'slot', name: 'Slot', operations: [acquire, release] };
