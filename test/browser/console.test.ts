import { accessSuite } from './suites/access';
import { addingSuite } from './suites/adding';
import { cardSuite } from './suites/card';
import { eventsSuite } from './suites/events';
import { childrenSuite } from './suites/children';
import { formsSuite } from './suites/forms';
import { groupsSuite } from './suites/groups';
import { hostileTextSuite } from './suites/hostile-text';
import { launchSuite } from './suites/launch';
import { lendingSuite } from './suites/lending';
import { looksSuite } from './suites/looks';
import { queuesSuite } from './suites/queues';
import { repairSuite } from './suites/repair';
import { reportsSuite } from './suites/reports';
import { reviewsSuite } from './suites/reviews';
import { setUpWorld, world } from './world';

// One file, so that one n8n serves the page for every suite. Later suites look at the conditions
// and keys that earlier ones made.
setUpWorld();

describe('the list of queues', queuesSuite);
describe("a queue's card", cardSuite);
describe('repairing resources', repairSuite);
describe('parents and children', childrenSuite);
describe('adding and exporting', addingSuite);
describe('launch conditions', launchSuite);
describe('slots and reusable queues', lendingSuite);
describe('charts and the audit log', reportsSuite);
describe('groups', groupsSuite);
describe('events, times and kinds of failure', eventsSuite);
describe('hostile text', hostileTextSuite);
describe('accessibility', looksSuite);
describe('forms', formsSuite);
describe('reviews', reviewsSuite);
// Last, because it leaves this address waiting after wrong passwords.
describe('access', accessSuite);

test("requests that the page dropped have left nothing in n8n's log", () => {
	expect(world.n8n.logs()).not.toContain('Resource Queue Console:');
});

test('none of this has made an execution of the workflow that serves the page', async () => {
	expect(await world.n8n.listExecutions(world.consoleWorkflowId)).toEqual([]);
});
