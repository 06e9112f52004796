import { randomUUID } from 'node:crypto';
import { packageName } from '../../../scripts/lib/paths';
import { waitFor } from '../../support/wait';
import { chain, connect, node, queueAction } from '../../support/workflow';
import { Office, patiently } from '../support/office';
import { MODES, type World } from './world';

/** A tool's first item, or `{ error }`. */
function answerIn(message: string) {
	const [{ text }] = JSON.parse(message).result.content;
	// An older n8n does not mark an error as one.
	return text.startsWith('[') ? JSON.parse(text)[0] : { error: text };
}

/** One session of a client, over Streamable HTTP. */
async function openSession(url: string) {
	const headers: Record<string, string> = {
		'content-type': 'application/json',
		accept: 'application/json, text/event-stream',
		connection: 'close',
	};
	let id = 0;
	const send = (method: string, params: object, signal?: AbortSignal) =>
		fetch(url, {
			signal,
			method: 'POST',
			headers,
			body: JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params }),
		});
	headers['mcp-session-id'] = await waitFor(async () => {
		const clientInfo = { name: 'test', version: '1' };
		const hello = { protocolVersion: '2025-03-26', capabilities: {}, clientInfo };
		const reply = await send('initialize', hello);
		await reply.text();
		return reply.headers.get('mcp-session-id');
	}, patiently);
	return async (name: string, input = {}, signal?: AbortSignal) => {
		const events = await (await send('tools/call', { name, arguments: input }, signal)).text();
		return answerIn(/^data: (\{.*)$/m.exec(events)![1]);
	};
}

/** The same over the older transport, which answers on a stream of its own. */
async function openStream(url: string, signal: AbortSignal) {
	const stream = await waitFor(async () => {
		const reply = await fetch(url, { signal });
		return reply.ok && reply.body;
	}, patiently);
	let events = '';
	const sink = new WritableStream({ write: (text) => void (events += text) });
	stream
		.pipeThrough(new TextDecoderStream())
		.pipeTo(sink)
		.catch(() => undefined);
	const message = (position: number) =>
		waitFor(() => [...events.matchAll(/^data: (.*)\n/gm)][position]?.[1], patiently);
	const endpoint = new URL(await message(0), url);
	let id = 0;
	return async (name: string) => {
		await fetch(endpoint, {
			method: 'POST',
			headers: { 'content-type': 'application/json', connection: 'close' },
			body: JSON.stringify({
				jsonrpc: '2.0',
				id: ++id,
				method: 'tools/call',
				params: { name, arguments: {} },
			}),
		});
		return answerIn(await message(id));
	};
}

export function describeMcp(world: World) {
	describe.each(MODES)('as tools of the MCP Server Trigger in %s mode', (mode) => {
		async function serve(invoices: string[]) {
			const office = await Office.open(world[mode], world.ledger, invoices);
			const [path, queue] = [randomUUID(), office.name];
			const byId = { queue, select: 'id', resourceId: "={{ $fromAI('id') }}" };
			const tools = {
				add: ['create', { queue, valueFrom: 'json', value: '{"name":"added"}' }],
				count: ['count', { queue }],
				enter: ['acquire', { resource: 'slot', name: queue, wait: 0 }],
				leave: ['release', { resource: 'slot', name: queue }],
				take: ['getNext', { queue }],
				takeBriefly: ['getNext', { queue, options: { keepMinutes: 0.05 } }],
				awaitWork: ['getNext', { queue, options: { wait: 60 } }],
				note: ['modify', { changes: { addTags: 'seen' } }],
				finish: ['complete', { resultFrom: 'json', result: '"done"' }],
				finishById: ['complete', byId],
				finishAs: ['complete', { ...byId, takenBy: "={{ $fromAI('takenBy') }}" }],
			} as const;
			const type = '@n8n/n8n-nodes-langchain.mcpTrigger';
			const server = node(type, 2, { path }, { webhookId: randomUUID() });
			const workflow = chain([server]);
			for (const [name, [operation, parameters]] of Object.entries(tools)) {
				const settings = { name, type: `${packageName}.resourceQueueTool` };
				connect(workflow, queueAction(operation, parameters, settings), server, {
					type: 'ai_tool',
				});
			}
			const workflowId = await office.publish(workflow);
			const url = `${world[mode].n8n.url}/mcp/${path}`;
			return {
				office,
				url,
				session: () => openSession(url),
				runs: async () =>
					(await world[mode].client.listRuns()).filter(
						({ actor }) => actor.workflowId === workflowId,
					),
			};
		}

		test('a slot stays with its session until a later call releases it', async () => {
			const { session, runs } = await serve([]);
			const [own, other] = [await session(), await session()];
			for (const call of [own, own]) expect(await call('enter')).toEqual({ acquired: true });
			expect(await other('enter')).toMatchObject({ acquired: false });
			expect(await other('leave')).toEqual({ released: false });
			expect(await own('leave')).toEqual({ released: true });
			expect(await runs()).toEqual([]);
		});

		test('what one call takes, a later one closes, and no run is left', async () => {
			const { office, session, runs } = await serve([]);
			const call = await session();
			expect(await call('take')).toMatchObject({ found: false });
			expect(await runs()).toEqual([]);
			expect(await call('add')).toMatchObject({ created: true });
			expect(await call('count')).toMatchObject({ count: 1 });
			expect(await call('take')).toMatchObject({ found: true, value: { name: 'added' } });
			expect(await call('note')).toMatchObject({ status: 'inProgress', tags: ['seen'] });
			expect(await call('finish')).toMatchObject({ status: 'completed' });
			expect(await office.all()).toMatchObject([{ result: 'done', attempt: 1 }]);
			expect(await runs()).toEqual([]);
		});

		test("no client gets or closes another's resource, and none is guessed among its own", async () => {
			const { office, session, runs } = await serve(['a', 'b', 'c']);
			const [ann, bob, eve] = [await session(), await session(), await session()];
			const [a, b] = await Promise.all([ann('take'), bob('take')]);
			const c = await bob('take');
			expect([a, b, c].map(({ value }) => value.name).sort()).toEqual(['a', 'b', 'c']);
			expect(await eve('take')).toMatchObject({ found: false });
			expect((await eve('finish')).error).toContain('no current resource');
			expect((await eve('finishById', { id: a.id })).error).toMatch(/another session.*Taken By/s);
			const { error } = await bob('finish');
			for (const part of ['any of 2 resources', b.id, c.id]) expect(error).toContain(part);
			expect(await office.statuses()).toBe('inProgress inProgress inProgress');

			expect(await ann('finish')).toMatchObject({ id: a.id, status: 'completed' });
			expect(await bob('finishById', { id: c.id })).toMatchObject({ status: 'completed' });
			expect(await bob('finishById', { id: c.id })).toMatchObject({ repeated: true });
			// Some clients open a session for each call.
			expect(await eve('finishAs', { id: b.id, takenBy: b.takenBy })).toMatchObject({
				status: 'completed',
			});
			expect(await runs()).toEqual([]);
		});

		test('a client on the older SSE transport has its own resources too', async () => {
			const { url } = await serve(['a']);
			const leaving = new AbortController();
			try {
				const [ann, bob] = [
					await openStream(url, leaving.signal),
					await openStream(url, leaving.signal),
				];
				expect(await ann('take')).toMatchObject({ found: true });
				expect((await bob('finish')).error).toContain('no current resource');
				expect(await ann('finish')).toMatchObject({ status: 'completed' });
			} finally {
				leaving.abort();
			}
		});

		// A worker cannot see the client's connection.
		if (mode === 'regular')
			test('what arrives for a client that has hung up goes back at no cost', async () => {
				const { office, session, runs } = await serve([]);
				const [call, leaving] = [await session(), new AbortController()];
				const waiting = call('awaitWork', {}, leaving.signal).catch(() => undefined);
				await waitFor(async () => (await runs()).length === 1, patiently);
				leaving.abort();
				await waiting;
				// A round trip through n8n, by which it has seen the connection close.
				await call('count');
				await office.queue.create([{ value: 1 }]);
				await waitFor(async () => (await runs()).length === 0, patiently);
				expect(await call('take')).toMatchObject({ found: true, attempt: 1 });
			});

		test('what a client never closes comes back, and is then no longer its own', async () => {
			const { office, session } = await serve(['a']);
			const [ann, bob] = [await session(), await session()];
			const { id, takenBy } = await ann('takeBriefly');
			expect(id).toBeDefined();
			const again = await waitFor(async () => {
				const answer = await bob('take');
				return answer.found && answer;
			}, patiently);
			expect(again).toMatchObject({ id, attempt: 2, reason: expect.stringContaining('tool call') });
			expect((await ann('finishById', { id })).error).toContain('another session');
			expect((await ann('finishAs', { id, takenBy })).error).toContain('another session');
			expect(await office.statuses()).toBe('inProgress');
			expect(await bob('finish')).toMatchObject({ status: 'completed' });
		});
	});
}
