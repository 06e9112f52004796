import { describeApi } from '../openapi';
import { route, type Route } from '../route';
import type { RouteName } from '../route-names';
import { nothing } from '../schemas';
import { accessRoutes, signInRoute } from './access';
import { groupRoutes } from './groups';
import { familyRoutes } from './family';
import { importRoutes } from './import';
import { launchRoutes } from './launch';
import { monitoringRoutes } from './monitoring';
import { queueRoutes } from './queues';
import { resourceRoutes } from './resources';
import { slotRoutes } from './slots';
import { reviewRoutes } from './reviews';
import { workRoutes } from './work';

let document: object | undefined;

/** Every route that needs a token. */
export const routes = {
	...queueRoutes,
	...groupRoutes,
	...resourceRoutes,
	...familyRoutes,
	...importRoutes,
	...workRoutes,
	...slotRoutes,
	...reviewRoutes,
	...launchRoutes,
	...accessRoutes,
	...monitoringRoutes,
	'openapi.json': route({
		summary: 'This document',
		needs: 'signIn',
		input: nothing,
		output: ['application/json'],
		async handle(_, { host }): Promise<Response> {
			document ??= describeApi({ 'session/start': signInRoute, ...routes });
			return Response.json({ ...document, servers: [{ url: `${host.address}/api` }] });
		},
	}),
} satisfies Record<Exclude<RouteName, 'session/start'>, Route>;
