// This file imports nothing: n8n reads it at start, to register a webhook for each route.

export const GET_ROUTES = ['counts', 'metrics', 'openapi.json'] as const;

export const POST_ROUTES = [
	'session/start',
	'session/get',
	'session/end',
	'queues/list',
	'queues/get',
	'queues/create',
	'queues/update',
	'queues/delete',
	'queues/statistics',
	'resources/add',
	'resources/wait',
	'resources/list',
	'resources/count',
	'resources/get',
	'resources/edit',
	'resources/requeue',
	'resources/release',
	'resources/delete',
	'resources/bulk',
	'resources/file',
	'resources/export',
	'import/preview',
	'import/add',
	'work/take',
	'work/renew',
	'work/complete',
	'work/fail',
	'work/postpone',
	'work/progress',
	'work/file',
	'work/end',
	'conditions/list',
	'conditions/run-now',
	'conditions/cancel-run-now',
	'conditions/stop',
	'conditions/history',
	'conditions/workflow',
	'pools/list',
	'pools/set',
	'pools/delete',
	'flags/list',
	'flags/set',
	'flags/delete',
	'blackouts/list',
	'blackouts/set',
	'blackouts/delete',
	'keys/list',
	'keys/create',
	'keys/revoke',
	'audit/list',
] as const;

export type RouteName = (typeof GET_ROUTES)[number] | (typeof POST_ROUTES)[number];

export function methodOf(name: string): 'get' | 'post' {
	return (GET_ROUTES as readonly string[]).includes(name) ? 'get' : 'post';
}
