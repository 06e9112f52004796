// A change whose reply is lost, and whose resource leaves Redis before the call is sent again.
import type { Resource, Run } from '../../lib';
import { refused, WORK } from '../lib/setup';
import { startProxy, type FaultProxy } from '../support/proxy';
import { waitFor } from '../support/wait';
import { NO_ARCHIVE, untilArchived, useArchive } from './setup';

const { given } = useArchive();
let proxy: FaultProxy;
beforeEach(async () => void (proxy = await startProxy(given.server)));
afterEach(() => proxy.stop());

type Close = (run: Run, resource: Resource) => Promise<{ resource: Resource; repeated: boolean }>;
const complete: Close = (run, resource) => run.complete(resource, { result: 'paid' });

async function closeUnheard(
	close: Close,
	{ meanwhile = (_: Resource): Promise<unknown> => untilArchived(given.queue, 2), host = {} } = {},
) {
	await given.queue.create([{ value: 'first' }, { value: 'second' }]);
	const run = await (await given.connect('Host', { url: proxy.url, ...host }, false)).startRun();
	const [first, second] = await run.getNext(WORK, { count: 2 });
	// So that Redis has the script, and the reply that is lost is the one that counts.
	await close(run, first);
	const away = proxy.cutBeforeReply(/"as"|"handOff"/).then(() => proxy.refuse());
	const closing = close(run, second);
	const back = away.then(() => meanwhile(second)).then(() => proxy.heal());
	return closing.finally(() => back);
}

test.each<[string, Close, object]>([
	['Complete', complete, { status: 'completed', result: 'paid' }],
	['Fail', (run, each) => run.fail(each, { reason: 'No' }), { status: 'failed', reason: 'No' }],
	['Split', (run, each) => run.split(each, { children: [] }), { status: 'completed' }],
])('%s succeeds with the resource from the archive', async (_, close, expected) => {
	expect(await closeUnheard(close)).toMatchObject({
		repeated: false,
		resource: { value: 'second', archived: true, ...expected },
	});
});

test('a host with no archive says that the change was recorded', async () => {
	await expect(closeUnheard(complete, { host: NO_ARCHIVE })).rejects.toEqual(
		refused('archiveNotSet', /was recorded, but it cannot be read now.*Do not repeat/),
	);
});

test('of one that was deleted, the error says that the change was recorded', async () => {
	const meanwhile = ({ id }: Resource) => waitFor(() => given.person().delete(id));
	await expect(closeUnheard(complete, { meanwhile })).rejects.toEqual(
		refused('resourceNotFound', 'was recorded, but it has been deleted since'),
	);
});
