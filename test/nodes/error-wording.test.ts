import { checkSettings } from '../../lib/launch/validate';
import { settingsOf } from '../../nodes/ResourceQueueTrigger/settings';
import { explain } from '../../nodes/shared/errors';

function complaintAbout(fields: Record<string, unknown>) {
	const all: Record<string, unknown> = { queue: 'Invoices', ...fields };
	try {
		checkSettings(settingsOf((field) => all[field] ?? '', 'UTC'));
	} catch (error) {
		return explain(error);
	}
}

const weekday = { days: [1], from: '08:00', to: '18:00' };

test.each([
	['Working window 2', { schedule: { windows: { values: [weekday, { ...weekday, days: [] }] } } }],
	['To in working window 1', { schedule: { windows: { values: [{ ...weekday, to: 'late' }] } } }],
	['Time Zone', { schedule: { timeZone: 'Berlin' } }],
	['The name under Pool', { coordination: { pool: { values: {} } } }],
	['The name under After Workflow', { coordination: { after: { values: {} } } }],
	['Start Condition', { coordination: { startWhen: { values: { test: 'anyHasWork' } } } }],
])("a trigger's error names the field as the editor does: %s", (label, fields) => {
	expect(complaintAbout(fields)).toMatch(new RegExp(`^${label} must `));
});
