import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Script {
	source: string;
	sha: string;
	/** It is sent with a receipt, so that arriving twice changes nothing. */
	writes: boolean;
}

const scripts = new Map<string, Script>();

/** Reads lua/<name>.lua, and puts each `--@include` in its place, once. */
export function loadScript(name: string): Script {
	let script = scripts.get(name);
	if (!script) {
		const source = expand(name, new Set());
		const sha = createHash('sha1').update(source).digest('hex');
		script = { source, sha, writes: !source.includes('--@safe-to-repeat') };
		scripts.set(name, script);
	}
	return script;
}

function expand(name: string, seen: Set<string>): string {
	if (seen.has(name)) return '';
	seen.add(name);
	return readFileSync(join(__dirname, 'lua', `${name}.lua`), 'utf8')
		.replaceAll('\r\n', '\n')
		.replace(/^--@include (\S+)$/gm, (_, include: string) => expand(`includes/${include}`, seen));
}
