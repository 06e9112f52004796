// Nothing can interrupt V8 while it compiles a regular expression, and on Node 24 thirty times
// `(?:a?|b?)` takes it many minutes. So a schema's patterns are first tried in a process that can be killed.
import { execFile } from 'node:child_process';
import { isRecord } from './json';

const MAX_CPU_MS = 500;
const KILL_AFTER_MS = 3000;
const MAX_REMEMBERED = 1000;

/** V8 compiles anew for each flag, for texts beyond Latin-1, and on the second use. */
const TRIAL = `
	const patterns = JSON.parse(require('node:fs').readFileSync(0, 'utf8'));
	const before = process.cpuUsage();
	for (const pattern of patterns) for (const flags of ['u', '']) try {
		const compiled = new RegExp(pattern, flags);
		for (const text of ['', '', '\\u0100', '\\u0100']) compiled.test(text);
	} catch {}
	console.log(process.cpuUsage(before).user / 1000);`;

/** Lists of patterns that have passed, as JSON. */
const quick = new Set<string>();

function patternsIn(node: unknown): string[] {
	if (typeof node !== 'object' || node === null) return [];
	const { pattern, patternProperties } = node as Record<string, unknown>;
	return [
		...(typeof pattern === 'string' ? [pattern] : []),
		...(isRecord(patternProperties) ? Object.keys(patternProperties) : []),
		...Object.values(node).flatMap(patternsIn),
	];
}

export async function patternsCompileQuickly(schema: object): Promise<boolean> {
	const patterns = JSON.stringify([...new Set(patternsIn(schema))]);
	if (patterns === '[]' || quick.has(patterns)) return true;
	if (!(await passesTrial(patterns))) return false;
	if (quick.size >= MAX_REMEMBERED) quick.clear();
	quick.add(patterns);
	return true;
}

/** Where no process can be started, patterns pass: the time limit on each check still holds. */
function passesTrial(patterns: string): Promise<boolean> {
	const options = { env: {}, timeout: KILL_AFTER_MS, killSignal: 'SIGKILL' } as const;
	return new Promise<boolean>((resolve) => {
		const child = execFile(process.execPath, ['-e', TRIAL], options, (error, cpuMs) =>
			resolve(!error?.signal && !(Number(cpuMs) > MAX_CPU_MS)),
		);
		child.stdin?.on('error', () => undefined).end(patterns);
	}).catch(() => true);
}
