import type { ICredentialDataDecryptedObject, INode } from 'n8n-workflow';
import type { IRunExecutionData } from 'n8n-workflow';
import { acquireClientFor, closeClients } from '../../nodes/shared/clients';
import { connectOptionsOf } from '../../nodes/shared/connection';
import { outcomeOfRecord } from '../../nodes/shared/n8n/outcome';
import { freePort, startRedis } from '../support/redis';
import { waitFor } from '../support/wait';

const acquireClient = (settings: ICredentialDataDecryptedObject) =>
	acquireClientFor({ getNode: () => ({}) as INode, getCredentials: async () => settings });

describe('the Redis credential', () => {
	it('lists the hosts of a cluster or of Sentinels, with the usual ports', () => {
		const cluster = connectOptionsOf({
			connection: 'cluster',
			clusterHosts: 'a:7000, b [::1]:7002,',
		});
		expect(cluster.cluster?.hosts).toEqual([
			{ host: 'a', port: 7000 },
			{ host: 'b', port: 6379 },
			{ host: '::1', port: 7002 },
		]);
		const fields = { sentinelHosts: 's', sentinelName: 'main', password: ' p ', database: 2 };
		expect(connectOptionsOf({ connection: 'sentinel', host: 'unused', ...fields })).toEqual({
			sentinel: { name: 'main', hosts: [{ host: 's', port: 26_379 }] },
			password: ' p ',
			database: 2,
			acceptDataLoss: false,
		});
	});

	it('restores the line breaks of a certificate', () => {
		const pem = '-----BEGIN CERTIFICATE-----\nAAAA\nBBBB\n-----END CERTIFICATE-----';
		expect(connectOptionsOf({ tls: true, ca: pem.replaceAll('\n', ' ') }).tls).toEqual({ ca: pem });
	});
});

describe('shared connections', () => {
	afterEach(() => {
		jest.restoreAllMocks();
		return closeClients();
	});

	it('are one for each set of settings, and close once nobody has used them for a while', async () => {
		const redis = await startRedis();
		const settings = { host: redis.host, port: redis.port };
		const [first, second, other] = await Promise.all(
			[settings, settings, { ...settings, namespace: 'other' }].map(acquireClient),
		);
		expect(second.client).toBe(first.client);
		expect(other.client).not.toBe(first.client);

		const timers = jest.spyOn(global, 'setTimeout');
		first.release();
		first.release();
		expect(timers).not.toHaveBeenCalled();
		second.release();
		const [[whenIdle]] = timers.mock.calls;
		whenIdle();
		await waitFor(() => first.client.store.connection.closed);
		expect(await (await acquireClient(settings)).client.listQueueNames()).toEqual([]);
		await closeClients();
		await redis.stop();
	});

	it('connect afresh after a failure', async () => {
		const settings = { host: '127.0.0.1', port: await freePort() };
		await expect(acquireClient(settings)).rejects.toMatchObject({ code: 'redisUnreachable' });
		const redis = await startRedis(settings);
		expect(await (await acquireClient(settings)).client.listQueueNames()).toEqual([]);
		await closeClients();
		await redis.stop();
	});
});

describe('a saved execution', () => {
	it('has ended as its status says, although its data still waits', () => {
		const saved = { resultData: {}, waitTill: new Date(0) } as IRunExecutionData;
		const statuses = ['success', 'error', 'canceled', 'crashed'] as const;
		expect(statuses.map((status) => outcomeOfRecord(status, saved).outcome)).toEqual([
			'succeeded',
			'failed',
			'stopped',
			'died',
		]);
	});
});
