// How a condition reads numbers, dates and fields as people write them.
import { refused, useQueues, values, WORK } from './setup';

const given = useQueues();
const addAll = (list: unknown[]) => given.queue.create(list.map((value) => ({ value })));
const where = (operator: string, value: unknown, path = '') =>
	({ conditions: [{ field: 'value', path, operator, value }] }) as never;
async function search(...condition: Parameters<typeof where>) {
	const { resources, notCompared = 0 } = await given.queue.peek({ where: where(...condition) });
	return [values(resources), notCompared];
}

test('amounts with decimal commas are compared as numbers', async () => {
	const amounts = Array.from({ length: 2000 }, (_, at) => `${at + 1},50`);
	await addAll(amounts.map((Betrag) => ({ Betrag })));
	expect(await given.queue.tally(where('gt', '1990', 'betrag'))).toEqual({ count: 11 });
	expect((await given.queue.deleteWhere(where('lt', '5,00', 'betrag'))).done).toBe(4);
});

test('thousands may be set apart in any common way', async () => {
	const same = ['1.234,5', '1,234.5', '1 234,50', '1\u202f234,5', "1'234.50", ' +1234.5 ', 1234.5];
	await addAll([...same, '-1.234,5', '1.234.567', '12,34,5', '1234,5 €', '.', '']);
	expect(await search('eq', 1234.5)).toEqual([same, 0]);
	expect(await search('gt', '1234,5')).toEqual([['1.234.567'], 4]);
	expect(await search('lt', 0)).toEqual([['-1.234,5'], 4]);
});

test('a mark for thousands settles which mark is the decimal one', async () => {
	const same = ['1 234,567', "1'234.567", '1.234,567'];
	await addAll([...same, '1,234 567', '−1 234,567']);
	expect(await search('gte', '1 234,567')).toEqual([same, 1]);
	expect(await search('lt', 0)).toEqual([['−1 234,567'], 1]);
});

test('every digit of a long number counts', async () => {
	const [below, at, above] = ['8999', '9000', '9001'].map((end) => `1234567890123456${end}`);
	const [huge, safe, next] = ['9'.repeat(400), 2 ** 53, '9007199254740993'];
	await addAll([below, at, above, `-${above}`, huge, safe, next, 1e21]);
	expect(await search('gt', at)).toEqual([[above, huge, 1e21], 0]);
	expect(await search('lt', `-${at}`)).toEqual([[`-${above}`], 0]);
	expect(await search('gt', '8'.repeat(400))).toEqual([[huge], 0]);
	expect(await search('gt', `${'9'.repeat(21)},5`)).toEqual([[huge, 1e21], 0]);
	expect(await search('eq', safe)).toEqual([[safe], 0]);
	expect(await search('eq', next)).toEqual([[next], 0]);
});

test('an hour needs no leading zero', async () => {
	await addAll(['31.01.2030 8:00', '1/31/2030 9:30', '2030-01-31 10:00']);
	expect(await search('lt', '31.01.2030 9:00')).toEqual([['31.01.2030 8:00'], 0]);
});

test('a number with two readings counts only where both agree, and is otherwise never deleted', async () => {
	await addAll(['1.250', '1,250', '0.250', '1.2500']);
	expect(await search('gt', 1)).toEqual([['1.250', '1,250', '1.2500'], 0]);
	expect(await search('neq', 1250)).toEqual([['0.250', '1.2500'], 2]);
	expect(await given.queue.deleteWhere(where('lt', 5))).toMatchObject({ done: 2, notCompared: 2 });
});

test('a number equals its spelling with a decimal comma, and its own spelling', async () => {
	await addAll([5, 1.125, 7]);
	expect(await search('neq', '5,00')).toEqual([[1.125, 7], 0]);
	expect(await search('eq', '1.125')).toEqual([[1.125], 0]);
});

test('dates with the year last are compared as dates, where the order of day and month allows', async () => {
	const later = ['01.04.2027', '13/03/2027', '03/13/2027', '5/6/2027', '1.3.2027 08:00'];
	const unclear = ['05/02/2027', '31.02.2027', '2027-02-30', '01.04.27'];
	await addAll([...later, ...unclear, '31.12.2026', '02/02/2027', '2027-03-01']);
	for (const date of ['2027-03-01', '01.03.2027'])
		expect(await search('gt', date)).toEqual([later, unclear.length]);
});

test.each([
	['1.000', '1 or 1000'],
	['1,125', '1125 or 1.1250'],
	['05/02/2027', '2027-02-05 or 2027-05-02'],
])('nothing is compared with %s, which has two readings', async (text, ways) => {
	await expect(given.queue.deleteWhere(where('gt', text))).rejects.toEqual(
		refused('invalidInput', `only one reading, such as ${ways}`),
	);
});

test('with no field named, every comparison looks in all fields', async () => {
	const [paris, lyon] = [
		{ to: { Stadt: 'Paris' }, lines: [{ amount: '7,50' }] },
		{ Stadt: 'Lyon', note: 'near Paris', amount: 2 },
	];
	await addAll([paris, lyon, 'Paris']);
	expect(await search('eq', 'Paris')).toEqual([[paris, 'Paris'], 0]);
	expect(await search('neq', 'Paris')).toEqual([[lyon], 0]);
	expect(await search('startsWith', 'Ly')).toEqual([[lyon], 0]);
	expect(await search('gt', 5)).toEqual([[paris], 1]);
});

test("a field's name is found however its accents are encoded", async () => {
	await addAll([{ ['Größe'.normalize('NFD')]: 5 }]);
	expect(await given.queue.count(where('eq', 5, 'größe'))).toBe(1);
});

test.each([false, true])(
	'the pages of a search report each uncompared resource once (reverse: %s)',
	async (reverse) => {
		await addAll(Array.from({ length: 90 }, (_, at) => (at % 3 ? at : 'n/a')));
		let [after, reported]: [string | null | undefined, number] = [undefined, 0];
		while (after !== null) {
			const page = await given.queue.peek({ where: where('gt', 0), limit: 7, after, reverse });
			[after, reported] = [page.cursor, reported + (page.notCompared ?? 0)];
		}
		expect(reported).toBe(30);
		const found = await (await given.run()).search(WORK, { where: where('gt', 0) });
		expect([found.resources.length, found.notCompared]).toEqual([60, 30]);
	},
);

test('two texts that are the same only as numbers are reported, and never deleted', async () => {
	await addAll(['5', '5,00', '05', '6,00']);
	expect(await search('eq', '5')).toEqual([['5'], 1]);
	expect(await given.queue.deleteWhere(where('neq', '5'))).toMatchObject({
		done: 2,
		notCompared: 1,
	});
	expect(values((await given.queue.peek()).resources)).toEqual(['5', '5,00']);
});

test.each(['eq', 'startsWith', 'contains'])(
	'%s finds an accent however it is encoded',
	async (operator) => {
		const both = ['Orléans', 'Orléans'.normalize('NFD')];
		await addAll([...both, 'Orleans']);
		for (const typed of both) expect(await search(operator, typed)).toEqual([both, 0]);
	},
);
