import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Script {
	source: string;
	sha: string;
	/** It is sent with a receipt, so that arriving twice changes nothing. */
	writes: boolean;
	/** The same script as a Redis function, which saves setting up its definitions on each call. */
	resident?: { name: string; library: string };
}

const scripts = new Map<string, Script>();

/** Reads lua/<name>.lua, and puts each `--@include` in its place, once. */
export function loadScript(name: string): Script {
	let script = scripts.get(name);
	if (!script) {
		const source = expand(name, new Set());
		const sha = createHash('sha1').update(source).digest('hex');
		script = { source, sha, writes: !source.includes('--@safe-to-repeat') };
		if (/^--@resident$/m.test(source)) script.resident = asFunction(source, sha);
		scripts.set(name, script);
	}
	return script;
}

/** Named after its hash, so that hosts with different versions of the package can share a Redis. */
function asFunction(source: string, sha: string): Script['resident'] {
	const name = `rq_${sha.slice(0, 16)}`;
	const [shebang = '', flag] = /^#!lua flags=(.*)/.exec(source) ?? [];
	const library = `#!lua name=${name}
local KEYS, ARGV, serveAgain
local function serveFirst() ${source.slice(shebang.length)} end
local function callback(keys, args)
	KEYS, ARGV = keys, args
	if serveAgain then return serveAgain() end
	local reply
	reply, serveAgain = serveFirst()
	return reply
end
redis.register_function({ function_name = '${name}', callback = callback, flags = { ${flag ? `'${flag}'` : ''} } })`;
	return { name, library };
}

function expand(name: string, seen: Set<string>): string {
	if (seen.has(name)) return '';
	seen.add(name);
	return readFileSync(join(__dirname, 'lua', `${name}.lua`), 'utf8')
		.replaceAll('\r\n', '\n')
		.replace(/^--@include (\S+)$/gm, (_, include: string) => expand(`includes/${include}`, seen));
}
