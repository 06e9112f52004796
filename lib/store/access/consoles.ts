import { IDEMPOTENT, Script } from '../redis/scripts';
import type { Store } from '../store';

export interface ConsoleEntry {
	/** Stays the same when that console gets another address. */
	owner: string;
	address: string;
}

const CONSOLES = new Script<Partial<ConsoleEntry & { lifeMs: number; gone: true }>, string | false>(
	'access/consoles',
	IDEMPOTENT,
);

/** Where the consoles of a namespace can be reached. */
export class Consoles {
	constructor(private readonly store: Store) {}

	/** With `lifeMs`, it is forgotten unless it is announced again in time. */
	async announce(entry: ConsoleEntry, lifeMs?: number): Promise<void> {
		await this.store.call(CONSOLES, { ...entry, lifeMs });
	}

	async withdraw(entry: ConsoleEntry): Promise<void> {
		await this.store.call(CONSOLES, { ...entry, gone: true });
	}

	async address(): Promise<string | null> {
		return (await this.store.call(CONSOLES, {})).result || null;
	}
}
