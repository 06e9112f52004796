import { moveDue } from '../../lib/store/archive/move';
import { refused, values, WORK } from '../lib/setup';
import { FAILED, failsAll, finishAll, NO_ARCHIVE, untilArchived, useArchive, where } from './setup';

const { given, archive, archived } = useArchive();

describe('searching', () => {
	const COUNT = 2600;
	async function fill() {
		const resources = Array.from({ length: COUNT }, (_, value) => ({
			value,
			reference: `R-${value}`,
			priority: value % 7 === 0 ? 3 : 0,
			tags: value % 5 ? ['a'] : ['a', 'b'],
		}));
		await given.queue.create(resources);
	}
	async function all(options: object, limit: number) {
		const found = [];
		for (let after: string | null | undefined; after !== null;) {
			const page = await given.queue.peek({ includeFinished: true, limit, after, ...options });
			found.push(...page.resources.map(({ archived: _, ...resource }) => resource));
			after = page.cursor;
		}
		return found;
	}

	test('every search gives the same answer whether resources are in Redis or in the archive', async () => {
		await given.queue.update({ archiveAfterMs: 10_000_000 });
		await given.at(0);
		await fill();
		const run = await given.longRun();
		for (let second = 0; second < 24; second++) {
			await given.at(second * 10);
			const taken = await run.getNext(WORK, { count: 100, tags: second % 4 ? [] : ['b'] });
			await Promise.all(
				taken.map((each) =>
					each.value % 4 ? run.complete(each) : run.fail(each, { reason: 'No' }),
				),
			);
		}
		const at = (second: number) => new Date(Date.UTC(2040, 0) + second * 1000);
		const between = [
			{ field: 'finishedAt', operator: 'after', value: at(45) },
			{ field: 'finishedAt', operator: 'before', value: at(195) },
		];
		const filters = [
			{},
			FAILED,
			where(...between),
			where(...between, { field: 'tags', value: ['b'] }),
			where({ field: 'reference', value: 'R-14' }),
			where({ field: 'reference', operator: 'startsWith', value: 'R-1' }),
			where({ field: 'priority', value: 3 }),
			where({ field: 'tags', operator: 'hasAny', value: ['b', 'c'] }),
			where({ field: 'value', operator: 'gt', value: 2000 }),
			where({ field: 'failureKind', value: 'business' }),
			{
				match: 'any',
				conditions: [
					{ field: 'reference', value: 'R-1' },
					{ field: 'reference', value: 'R-2599' },
				],
			},
			{ match: 'any', conditions: [between[1], { field: 'value', value: 2500 }] },
		];
		const orders = [
			{},
			{ reverse: true },
			{ sortBy: 'finishedAt' },
			{ sortBy: 'finishedAt', reverse: true },
		];
		async function answers() {
			const found = [];
			for (const filter of filters) {
				found.push(await given.queue.count(filter));
				for (const order of orders) {
					found.push((await all({ where: filter, ...order }, 777)).map(({ id }) => id).join());
					found.push(
						values(
							(
								await given.queue.peek({
									where: filter,
									includeFinished: true,
									offset: 601,
									limit: 3,
									...order,
								})
							).resources,
						),
					);
				}
			}
			return [found, await all({ sortBy: 'handlingMs' }, 1000)];
		}
		const expected = await answers();
		await given.queue.update({ archiveAfterMs: 75_000 });
		await untilArchived(
			given.queue,
			await given.queue.count(where({ ...between[1], value: at(155) })),
		);
		expect((await given.queue.counts()).archived).toBeGreaterThan(1000);
		expect(await answers()).toEqual(expected);
	});

	test('each resource is found exactly once while all of them move and some are put back', async () => {
		await fill();
		await finishAll(given.client, (value) => value % 10 === 0);
		let isOver = false;
		const moving = (async () => {
			for (let round = 0; round < 3; round++) {
				await moveDue(given.client.store, () => true);
				await given.person().requeueWhere(FAILED);
				await finishAll(given.client, failsAll);
			}
		})().finally(() => (isOver = true));
		while (!isOver) {
			const found = values(await all({}, 400));
			expect([found.length, new Set(found).size, await given.queue.count()]).toEqual([
				COUNT,
				COUNT,
				COUNT,
			]);
		}
		await moving;
	});

	test('odd text is found and read as before, and breaks no report on the view', async () => {
		const texts = ['\0', '\ufffd', '%', '_', '\\', '😀', '\u{10ffff}', '\x1f', '"{\n', '\ud83d'];
		const odd = [...texts, '\\u0000', '\\\0'].map((text) => `a${text}z`);
		await given.queue.update({ archiveAfterMs: 1e9 });
		await given.queue.create(
			odd.map((text, at) => ({
				value: { amount: 1, text },
				reference: text + at,
				tags: [text],
				group: text + at,
			})),
		);
		await finishAll(given.client);
		const conditions = ['a', ...odd].flatMap((value) => [
			{ field: 'reference', operator: 'startsWith', value },
			{ field: 'tags', value: [value] },
		]);
		const answers = () =>
			Promise.all(conditions.map(async (each) => values(await all({ where: where(each) }, 99))));
		const expected = await answers();
		await given.queue.update({ archiveAfterMs: 0 });
		await untilArchived(given.queue, odd.length);
		expect(await answers()).toEqual(expected);

		const report = await archive.sql(
			`SELECT value->>'text' AS text, result::jsonb->'done'->>'amount' AS amount
			FROM resource_queue.outcomes WHERE namespace = $1`,
			[given.namespace],
		);
		const shown = odd.map((text) => text.replace('\0', '\ufffd').toWellFormed());
		expect(report.map(({ text }) => text).sort()).toEqual(shown.sort());
		expect(report.map(({ amount }) => amount)).toEqual(odd.map(() => '1'));
	});

	test('large values come in pages', async () => {
		await given.queue.create(
			Array.from({ length: 24 }, (_, at) => ({ value: `${at}${'é'.repeat(250_000)}` })),
		);
		await finishAll(given.client);
		await untilArchived(given.queue, 24);
		for (const order of [{}, { sortBy: 'finishedAt' }])
			expect(
				new Set(values(await all(order, 100)).map((value) => parseInt(value as string))).size,
			).toBe(24);
	});

	test('a host without the settings says that its answer would be incomplete, where it would', async () => {
		const { id } = await archived();
		const plain = (await given.connect('Plain', NO_ARCHIVE)).queue(WORK);
		const byValue = where({ field: 'value', value: 'v' });
		const incomplete = [
			() => plain.peekById(id),
			() => plain.peek({ includeFinished: true }),
			() => plain.count(byValue),
			() => plain.retry(id),
			() => plain.delete(id),
			() => plain.clear(),
		];
		for (const call of incomplete)
			await expect(call()).rejects.toEqual(refused('archiveNotSet', 'incomplete'));
		expect(await plain.count()).toBe(1);
		expect((await plain.peek()).resources).toEqual([]);
		expect((await plain.peek({ where: FAILED })).resources).toEqual([]);
	});
});
