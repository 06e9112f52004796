// Redis has no `require`, so a script is sent as one text with the modules that it needs.
import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { LUA_LAYOUT, RECORD_FIELDS } from '../core/layout';

const REQUIRE = /require\('([^']+)'\)/g;
/** Redis looks a global up through two tables, so the modules get the usual ones as locals. */
const GLOBALS = 'redis, cjson, cmsgpack, struct, string, math, next, pairs, unpack, tonumber, type';
const DISPATCH = 'core/modules/dispatch';

export interface Bundle {
	/** Defines `build()`, which returns the script's `function(keys, args)`. It is meant to start on line 2. */
	body: string;
	/** Rewrites the line numbers in one of Redis's errors as source files and lines. */
	locate(message: string): string;
}

function luaValue(value: unknown): string {
	if (typeof value !== 'object') return JSON.stringify(value);
	const entries = Object.entries(value!).map(
		([key, part]) => (Array.isArray(value) ? '' : `${key} = `) + luaValue(part),
	);
	return `{ ${entries.join(', ')} }`;
}

/** Records are packed and unpacked with no loop, since every take and close does both. */
function layoutModule(): string {
	const parts = RECORD_FIELDS.map((name) => (name === 'extra' ? name : `r.${name}`));
	return `local Layout = ${luaValue(LUA_LAYOUT)}
function Layout.pack(r)
	local extra = next(r.extra) and cjson.encode(r.extra) or ''
	return ${parts.join(" .. '\\0' .. ")} .. '\\0'
end
function Layout.unpack(id, queue, raw)
	local ${RECORD_FIELDS.join()} = struct.unpack('${'s'.repeat(RECORD_FIELDS.length)}', raw)
	return { id = id, queue = queue, raw = raw, dirty = false, ${RECORD_FIELDS.map((name) => `${name} = ${name}`).join()} }
end
return Layout`;
}

/** All are read now, because updating the package replaces its folder under the running code. */
const SOURCES = new Map([['core/modules/layout', layoutModule()]]);
const ROOT = join(__dirname, '..');
for (const file of readdirSync(ROOT, { recursive: true, encoding: 'utf8' })) {
	if (!file.endsWith('.lua')) continue;
	const source = readFileSync(join(ROOT, file), 'utf8').replaceAll('\r\n', '\n');
	SOURCES.set(file.slice(0, -'.lua'.length).replaceAll(sep, '/'), source);
}

/** `path` is under lib/store, without `.lua`. A raw script handles its keys and arguments itself. */
export function bundle(path: string, raw = false): Bundle {
	const lines = [`local function build() local modules, ${GLOBALS} = {}, ${GLOBALS}`];
	const starts = new Map<string, number>();
	const add = (name: string, requiredBy: string[]): void => {
		if (requiredBy.includes(name))
			throw new Error(`Lua modules require each other: ${[...requiredBy, name].join(', ')}`);
		if (starts.has(name)) return;
		const source = SOURCES.get(name);
		if (source === undefined) throw new Error(`There is no Lua file ${name}`);
		for (const [, other] of source.matchAll(REQUIRE)) add(other, [...requiredBy, name]);
		lines.push(`modules['${name}'] = (function()`);
		starts.set(name, lines.length + 2);
		lines.push(...source.replace(REQUIRE, "modules['$1']").split('\n'), 'end)()');
	};
	for (const name of raw ? [path] : [DISPATCH, path]) add(name, []);
	const main = raw ? `modules['${path}']` : `modules['${DISPATCH}'](modules['${path}'])`;
	const locate = (message: string): string =>
		message.replace(/@?user_(?:script|function):(\d+)/g, (found, line: string) => {
			const [name, start] = [...starts].findLast(([, first]) => first <= Number(line)) ?? [];
			return name ? `${name}.lua:${Number(line) - start! + 1}` : found;
		});
	return { body: `${lines.join('\n')} return ${main} end`, locate };
}
