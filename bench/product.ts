import { createRequire } from 'node:module';
import { resolve } from 'node:path';

const built = resolve(process.env.RESOURCE_QUEUE_BUILD_DIR ?? 'dist');

/** The path of a file in the built package. The benchmark times what users install. */
export const builtFile = (path: string): string => resolve(built, path);

export const loadBuilt = <Module>(path: string): Module =>
	createRequire(__filename)(builtFile(path)) as Module;

export const { connect } = loadBuilt<typeof import('../lib')>('lib');
