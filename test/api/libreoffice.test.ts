// LibreOffice is too large to install for these, so they run only where it is on PATH.
import { execFile, spawnSync } from 'node:child_process';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { unzipSync } from 'fflate';
import { useApi } from './support/api';
import { read, readXlsx } from './support/reading';
import { styled, writeWorkbook } from './support/xlsx';

const api = useApi();
const isInstalled = spawnSync('soffice', ['--version']).status === 0;
/** The separator, the quote and the encoding, as LibreOffice's CSV filter takes them. */
const csvOptions = (separator: string, encoding: 'utf-8' | 'windows-1252') =>
	`${separator.charCodeAt(0)},34,${encoding === 'utf-8' ? 76 : 1}`;

(isInstalled ? describe : describe.skip).each([
	['de-DE', ';', { Sum: '1.234,50', Day: '05.02.2047' }],
	['fr-FR', ';', { Sum: expect.stringMatching(/^1\s234,50$/), Day: '05/02/2047' }],
	['en-US', ',', { Sum: '1,234.50', Day: '2/5/2047' }],
])('LibreOffice set to %s', (locale, separator, shown) => {
	let folder: string;

	beforeAll(async () => {
		folder = await mkdtemp(join(tmpdir(), 'resource-queue-office-'));
		await mkdir(join(folder, 'user'));
		await writeFile(
			join(folder, 'user/registrymodifications.xcu'),
			`<oor:items xmlns:oor="http://openoffice.org/2001/registry"><item oor:path="/org.openoffice.Setup/L10N"><prop oor:name="ooSetupSystemLocale"><value>${locale}</value></prop></item></oor:items>`,
		);
	});
	afterAll(() => rm(folder, { recursive: true }));

	async function convert(name: string, content: string | Buffer, to: string, ...options: string[]) {
		await writeFile(join(folder, name), content);
		const profile = `-env:UserInstallation=${pathToFileURL(folder).href}`;
		const task = [...options, '--convert-to', to, '--outdir', 'saved', name];
		await promisify(execFile)('soffice', [profile, '--headless', ...task], { cwd: folder });
		return readFile(join(folder, 'saved', name.replace(/\w+$/, to.split(':')[0])));
	}

	test('saves workbooks and CSVs that import rightly', async () => {
		const sum = { xml: 's="1"><f>SUBTOTAL(9,C4:C5)</f>' };
		const rows = [
			['Open items'],
			[],
			['No', 'Who', 'Sum', 'Day'],
			['007', 'Müller; Œuvre €', styled(1234.5, 1), styled(53728, 2)],
			['008', 'Crème, SA', styled(-80.25, 1), styled(53733, 2)],
			['Gesamt', null, sum],
		];
		const workbook = writeWorkbook({ Sheet: rows }, { formats: [4, 14] });
		const [form, order] =
			separator === ';' ? ['decimalComma', 'dayFirst'] : ['decimalPoint', 'monthFirst'];
		const settings = { lastRow: 5, type: [`Sum:${form}`, `Day:${order}`] };
		const values = [
			{ No: '007', Who: 'Müller; Œuvre €', Sum: 1234.5, Day: '2047-02-05' },
			{ No: '008', Who: 'Crème, SA', Sum: -80.25, Day: '2047-02-10' },
		];

		const xlsx = await convert('items.xlsx', workbook, 'xlsx');
		expect((await readXlsx(xlsx)).questions[0].row).toBe(6);
		expect(await readXlsx(xlsx, settings)).toMatchObject({ questions: [], values });

		const encoding = locale === 'de-DE' ? 'windows-1252' : 'utf-8';
		const filter = `csv:Text - txt - csv (StarCalc):${csvOptions(separator, encoding)}`;
		const csv = await convert('items.xlsx', workbook, filter);
		const asTyped = await read(csv, { encoding });
		expect(asTyped.values[0]).toMatchObject(shown);
		expect(asTyped.questions[0].row).toBe(6);
		expect(await read(csv, { encoding, ...settings })).toMatchObject({ questions: [], values });
	});

	test('opens an export with its columns and numbers, and runs no formula of either kind of export', async () => {
		const queue = await api.admin.newQueue();
		const value = { sum: -1234.5, who: 'Zoë', a: 'a;=1+1;b', b: 'a,=1+1,b', c: '=1+1' };
		await api.admin.add(queue, { value });
		const open = async (csv: string) => {
			const filter = `--infilter=CSV:${csvOptions(separator, 'utf-8')}`;
			const xlsx = await convert('export.csv', csv, 'xlsx', filter);
			const sheet = unzipSync(new Uint8Array(xlsx))['xl/worksheets/sheet1.xml'];
			return { xlsx, hasFormula: /<f[ >]/.test(Buffer.from(sheet).toString()) };
		};
		const exported = async (mark: string) =>
			(
				await api.admin.request('resources/export', { queue, format: 'csv', separator: mark })
			).text();

		expect((await open(`a${separator}=1+1`)).hasFormula).toBe(true);
		expect((await open(await exported(separator === ';' ? ',' : ';'))).hasFormula).toBe(false);
		const { xlsx, hasFormula } = await open(await exported(separator));
		expect(hasFormula).toBe(false);
		expect((await readXlsx(xlsx)).entries).toMatchObject([
			{
				value: { status: 'new', 'value.sum': '-1234.5', 'value.who': 'Zoë' },
				numeric: ['value.sum'],
			},
		]);
	});
});
