import oldest from '../n8n-oldest/package.json';
import { newestN8n, pinN8n } from './newest-n8n';
import { ensureSidServer } from './sid-server';

export interface Setup {
	/** Selects the programs, in scripts/lib/paths.ts and scripts/lib/redis-server.ts. */
	env: Record<string, string>;
	/** The program under test, and the leading parts of the version that it must report. */
	expected: string;
}

export interface Target {
	prepare(): Promise<Setup>;
	/** Jest's patterns for the test files. */
	tests: string[];
}

const n8nTests = ['^test/(nodes|e2e)/'];
const redisTests = [
	// All of Jest's `redis` project, then the nodes' main uses in n8n.
	'^test/(?!nodes/|e2e/|browser/|faults/)',
	'^test/e2e/(main-job|launch|examples)\\.',
];

function onServer(name: 'redis' | 'valkey', major: number): Target {
	return {
		tests: redisTests,
		prepare: async () => ({
			env: { RESOURCE_QUEUE_REDIS_SERVER: await ensureSidServer(name) },
			expected: `${name} ${major}`,
		}),
	};
}

function onN8n(pinFolder: string, version: string): Setup {
	return { env: { RESOURCE_QUEUE_N8N_PIN: pinFolder }, expected: `n8n ${version}` };
}

function onUnlockedN8n(findVersion: () => Promise<string>): Target {
	return {
		tests: n8nTests,
		async prepare(): Promise<Setup> {
			const version = await findVersion();
			return onN8n(await pinN8n(version), version);
		},
	};
}

const targets = new Map<string, Target>([
	['redis-8', onServer('redis', 8)],
	['valkey-9', onServer('valkey', 9)],
	[
		'n8n-oldest',
		{ tests: n8nTests, prepare: async () => onN8n('scripts/n8n-oldest', oldest.dependencies.n8n) },
	],
	['n8n-newest', onUnlockedN8n(() => newestN8n(2))],
]);

export const defaultNames = ['redis-8', 'valkey-9', 'n8n-oldest'];

export function targetNamed(name: string): Target {
	const version = /^n8n-(\d+\.\d+\.\d+)$/.exec(name)?.[1];
	const target = version ? onUnlockedN8n(async () => version) : targets.get(name);
	if (target) return target;
	const names = [...targets.keys()].join(', ');
	throw new Error(`"${name}" is unknown. Name any of ${names}, or a release such as n8n-2.41.0.`);
}
