import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { assertRecentN8n, readN8nVersion } from '../../nodes/shared/n8n/version';
import { n8nModules, n8nPinFolder } from '../../scripts/lib/paths';
import oldest from '../../scripts/n8n-oldest/package.json';

it('reads the version of the n8n that started the process, and of no other program', () => {
	const pinned = JSON.parse(readFileSync(join(n8nPinFolder, 'package.json'), 'utf8'));
	expect(readN8nVersion(join(n8nModules, 'n8n/bin/n8n'))).toBe(pinned.dependencies.n8n);
	expect(readN8nVersion(join(__dirname, '../robot.js'))).toBeUndefined();
});

it.each(['1.123.4', '2.5.0', '2.14.1'])('refuses n8n %s, and says what to do', (version) => {
	expect(() => assertRecentN8n(version)).toThrow(`n8n ${version} is too old`);
});

it.each([oldest.dependencies.n8n, '2.41.0', '2.100.0', '10.0.0'])('accepts n8n %s', (version) => {
	expect(() => assertRecentN8n(version)).not.toThrow();
});
