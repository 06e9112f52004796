import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../../../scripts/lib/paths';

/** A day of a retailer's invoice lines: 143 invoices, of which 16 have no customer. */
export function retailDay(): string {
	const real = join(projectRoot, '../shared/data/retail-2010-12-01.csv');
	if (existsSync(real)) return readFileSync(real, 'utf8');

	const rows = [
		'InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country',
	];
	for (let invoice = 0; invoice < 143; invoice++) {
		const customer = invoice % 9 === 0 ? '' : `${17_000 + invoice}.0`;
		for (let line = 0; line <= (invoice * 7) % 42; line++) {
			const price = (0.85 + line * 0.4).toFixed(2);
			rows.push(
				`${536_365 + invoice},${line}A,"MUG, 7"" HIGH",${line - 2},2010-12-01 08:26:00,${price},${customer},Norway`,
			);
		}
	}
	return `${rows.join('\n')}\n`;
}
