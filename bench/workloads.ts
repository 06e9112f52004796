import type { NewResource } from '../lib';

export interface Shape {
	bytes: number;
	tags?: boolean;
	groups?: boolean;
	/** With neither priority nor reference. */
	bare?: boolean;
}

export const ENCRYPTED = { namespace: 'encrypted', encryptionKey: 'the key of the benchmark' };

/** An invoice whose JSON is about `bytes` long. */
export function invoice(index: number, bytes: number): Record<string, unknown> {
	const head = { number: 500_000 + index, customer: `C${index % 977}`, total: (index % 9973) / 4 };
	const line = { code: '85123A', text: 'Hanging heart lantern', quantity: 6, price: 2.55 };
	const lines = Math.floor((bytes - 70) / (JSON.stringify(line).length + 1));
	const value = { ...head, lines: Array.from({ length: lines }, () => ({ ...line })), note: '' };
	return { ...value, note: 'x'.repeat(Math.max(0, bytes - JSON.stringify(value).length)) };
}

export function resources(count: number, shape: Shape, first = 0): NewResource[] {
	return Array.from({ length: count }, (_, offset) => {
		const index = first + offset;
		return {
			value: invoice(index, shape.bytes),
			...(shape.bare ? {} : { reference: `INV-${index}`, priority: 1 + ((index * 7) % 10) }),
			...(shape.tags ? { tags: [index % 2 ? 'eu' : 'us', `batch-${index % 100}`] } : {}),
			...(shape.groups ? { group: `customer-${index % 977}` } : {}),
		};
	});
}
