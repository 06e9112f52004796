import { OpenAPIHono, type RouteConfig } from '@hono/zod-openapi';
import { z } from 'zod';
import { failureSchema } from './errors';
import { rolesWith } from './rights';
import type { Answer, Route } from './route';
import { methodOf } from './route-names';
import { postedResourceSchema } from './schemas';

type Described = Omit<Route, 'handle' | 'needs'> & { needs: Route['needs'] | 'nothing' };
type Content = Record<string, { schema: z.ZodType | { type: 'string'; format: 'binary' } }>;

function contentOf(body: Answer): Content {
	if (body instanceof z.ZodType) return { 'application/json': { schema: body } };
	return Object.fromEntries(
		body.map((type) => [type, { schema: { type: 'string', format: 'binary' } }]),
	);
}

function describeRoute(name: string, route: Described): RouteConfig {
	const { summary, needs, upload, input, output } = route;
	const method = methodOf(name);
	const body = {
		required: true,
		content: contentOf(upload ? ['application/octet-stream'] : input),
	};
	const isOpen = needs === 'nothing';
	return {
		method,
		path: `/${name}`,
		operationId: name.replace(/\W(\w)/g, (_, letter: string) => letter.toUpperCase()),
		tags: [name.includes('/') ? name.split('/')[0] : 'monitoring'],
		summary,
		description: isOpen || needs === 'signIn' ? undefined : `For: ${rolesWith(needs).join(', ')}.`,
		security: isOpen ? [] : [{ key: [] }],
		request: method === 'get' ? undefined : { body, query: upload && input },
		responses: {
			200: { description: 'Done.', content: contentOf(output) },
			default: { description: 'Refused, with the reason.', content: contentOf(failureSchema) },
		},
	};
}

export function describeApi(routes: Record<string, Described>): object {
	const document = new OpenAPIHono();
	document.openAPIRegistry.registerComponent('securitySchemes', 'key', {
		type: 'http',
		scheme: 'bearer',
		description: 'A key from the console, or the token of a session.',
	});
	// Lists of resources refer to it by name.
	const newResource = z.toJSONSchema(postedResourceSchema, { io: 'input', unrepresentable: 'any' });
	document.openAPIRegistry.registerComponent('schemas', 'NewResource', newResource as object);
	for (const [name, route] of Object.entries(routes)) {
		document.openAPIRegistry.registerPath(describeRoute(name, route));
	}
	return document.getOpenAPI31Document({
		openapi: '3.1.0',
		info: { title: 'Resource Queue', version: '1' },
	});
}
