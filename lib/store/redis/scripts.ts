import { createHash } from 'node:crypto';
import { bundle, type Bundle } from './lua-bundle';

interface Options {
	/** Running it twice does no harm, so it needs no receipt. */
	idempotent?: boolean;
	/** It is also loaded as a Redis function, which saves building its modules on each call. */
	asFunction?: boolean;
	/** It keeps runs alive, so it must not wait behind a transfer. */
	urgent?: boolean;
	/** It keeps a cursor, so its last argument names the server process; see trash.lua. */
	scans?: boolean;
	/** It is not called through the transport. */
	raw?: boolean;
	/** Redis's flag. The default lets it run on a full Redis. */
	flag?: 'allow-oom' | 'no-writes' | null;
}

export const IDEMPOTENT: Options = { idempotent: true };

export type Code = Bundle & { flag: string | null; source: string; sha: string };

/** A Lua script with the types of its request and result. It is bundled on first use. */
export class Script<Request = never, Result = unknown> {
	declare readonly signature?: (request: Request) => Result;
	private loaded: Code | undefined;
	private strict: Script<Request, Result> | undefined;

	constructor(
		readonly path: string,
		readonly options: Options = {},
	) {}

	/** The same script, for a call that adds data. */
	get refusedWhenFull(): Script<Request, Result> {
		return (this.strict ??= new Script(this.path, { ...this.options, flag: null }));
	}

	get code(): Code {
		if (this.loaded) return this.loaded;
		const { flag = 'allow-oom' } = this.options;
		const { body, locate } = bundle(this.path, this.options.raw);
		const source = `#!lua${flag ? ` flags=${flag}` : ''}\n${body} return build()(KEYS, ARGV)`;
		const sha = createHash('sha1').update(source).digest('hex');
		return (this.loaded = { body, locate, flag, source, sha });
	}
}
