// What the orders of a fault run are split into. The splitters and the checker both work it out from here.
import { LINES, PARTS, type Value } from './journal';

/** More than one call can add, so they are staged. */
const MANY = 300;

type Child = Pick<Value, 'poison' | 'doomed' | 'shape'> & { queue?: string; duplicate?: true };
const parts = (count: number) => Array<Child>(count).fill({ queue: PARTS });

const SHAPES = {
	plain: [{}, {}, {}],
	empty: [],
	failing: [{}, { poison: true }, {}],
	skipping: [{}, { doomed: true }, { duplicate: true }],
	allDeleted: [{ doomed: true }, { doomed: true }],
	nested: [{ shape: 'skipping' }, { shape: 'empty' }, { shape: 'deep' }, ...parts(2)],
	deep: [{ shape: 'plain' }, { shape: 'failing' }],
	failFast: [{ poison: true }, { shape: 'plain' }, ...Array(12).fill({})],
	staged: [...parts(MANY), { queue: PARTS, duplicate: true }],
	stagedFailFast: [{ queue: PARTS, poison: true }, ...parts(MANY)],
} as Record<string, Child[]>;

export const SHAPE_NAMES = Object.keys(SHAPES);
export const failsFast = ({ shape }: Value) => /failFast/i.test(shape!);

/** A duplicate has the reference of the first child. */
export const childrenOf = ({ key, shape }: Value) =>
	SHAPES[shape!].map(({ queue = LINES, duplicate, ...traits }, at) => ({
		queue,
		duplicate,
		reference: `${key}/${duplicate ? 0 : at}`,
		value: { key: `${key}/${at}`, ...traits },
	}));
