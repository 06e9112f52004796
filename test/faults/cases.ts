// What a case holds. Those who work on it and the checker both work it out from its key.
import { seeded } from './random';

export const reasonOf = (key: string) => `No stock for ${key}`;

export function filesOf(key: string) {
	const random = seeded(key);
	return Array.from({ length: random.pick([0, 0, 1, 2]) }, (_, at) => ({
		fileName: `${key} ${at}.bin`,
		data: Buffer.alloc(random.between(1, 20_000), `\0${key} ${at}é`),
	}));
}
