import type { EncryptionKeys } from '../../model/connection';
import { Codec } from '../core/payload';
import type { Store } from '../store';

/** A host that stays without the key is refused at every call, and must not look as often. */
const PAUSE_MS = 1000;

export type KeySource = () => Promise<EncryptionKeys[]>;

/** Gets a connected client the namespace's new key, so that its runs go on through a change. */
export class KeyFinder {
	source: KeySource | undefined;
	/** The latest that fitted. */
	found: EncryptionKeys | undefined;
	private search: Promise<Codec | undefined> | undefined;

	constructor(private readonly store: Store) {}

	find(): Promise<Codec | undefined> {
		return (this.search ??= this.trySource()
			.catch(() => undefined)
			.then((codec) => {
				if (codec) this.search = undefined;
				else setTimeout(() => (this.search = undefined), PAUSE_MS).unref();
				return codec;
			}));
	}

	private async trySource(): Promise<Codec | undefined> {
		const { connection, keys, archive } = this.store;
		for (const candidate of (await this.source?.()) ?? []) {
			const codec = await Codec.of(candidate, archive.namespace);
			const wanted = await connection.send((redis) => redis.hget(keys.catalog, 'key'));
			if (!codec.fits(wanted ?? '')) continue;
			this.found = candidate;
			return codec;
		}
		return undefined;
	}
}
