import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fillOnce } from '../../scripts/lib/cache';
import { tempFolder } from '../../scripts/lib/temp';

const temp = tempFolder('cache');
afterAll(() => temp.remove());

test('callers that ask for a cache folder together fill it once', async () => {
	const folder = join(temp.path, 'together');
	const fill = jest.fn(() => writeFile(join(folder, 'file'), ''));

	await Promise.all([fillOnce(folder, fill), fillOnce(folder, fill)]);

	expect(fill).toHaveBeenCalledTimes(1);
});

test('a cache folder that was left half filled is made again from nothing', async () => {
	const folder = join(temp.path, 'interrupted');
	const interrupted = fillOnce(folder, async () => {
		await writeFile(join(folder, 'half'), '');
		throw new Error('Interrupted');
	});
	await expect(interrupted).rejects.toThrow('Interrupted');

	await fillOnce(folder, () => writeFile(join(folder, 'whole'), ''));

	expect((await readdir(folder)).sort()).toEqual(['.complete', 'whole']);
});
