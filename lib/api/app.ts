import { Hono, type Context } from 'hono';
import { z } from 'zod';
import { hasCode, messageOf, QueueError } from '../model/errors';
import { parse } from '../model/parse';
import { readJsonBody } from './body';
import { guardDownload } from './download';
import { ApiError, isExpected, statusOf } from './errors';
import { servePage } from './page';
import { Pass } from './pass';
import type { Rights } from './rights';
import type { Host, Route } from './route';
import { methodOf } from './route-names';
import { routes } from './routes';
import { signInRoute } from './routes/access';
import { authenticate, signIn } from './sign-in';

interface Env {
	Bindings: Host;
	Variables: { rights?: Rights; redisAddress?: string };
}

/** All that is read from someone who has not signed in. */
const SIGN_IN_BYTES = 4096;

export const app = new Hono<Env>({ getPath: (_, options) => options?.env?.path ?? '/' });

app.use(async (context, next) => {
	await next();
	context.res.headers.set('Cache-Control', 'no-store');
	context.res.headers.set('X-Content-Type-Options', 'nosniff');
	context.res.headers.set('Referrer-Policy', 'no-referrer');
});

app.use(async ({ env }, next) => {
	if (env.password.trim() !== '') return next();
	throw new ApiError(
		'unauthorized',
		'The console has no password, so it serves nothing',
		"Set one in the console's credential.",
	);
});

app.get('/', (context) => servePage(context.req.raw, context.env));

app.post('/api/session/start', async (context) => {
	const { connect, password, sender } = context.env;
	// The usual messages would repeat what was sent.
	const body = await readJsonBody(context.req.raw, SIGN_IN_BYTES).catch((error: unknown) => {
		if (!hasCode(error, 'invalidInput')) throw error;
	});
	const given = signInRoute.input.safeParse(body);
	if (!given.success) {
		throw new ApiError('invalidInput', 'No password is given', 'Send { "password": "…" } as JSON.');
	}
	return context.json(await signIn(await connect(), password, given.data.password, sender));
});

for (const [name, route] of Object.entries<Route>(routes)) {
	app.on(methodOf(name), `/api/${name}`, (context) => answer(context, route));
}

app.notFound(() => {
	throw new ApiError(
		'notFound',
		'There is no such route',
		'Check the path and the method. GET api/openapi.json lists them all.',
	);
});

app.onError((thrown, context) => {
	const error = presentable(thrown, context);
	const { code, message, problem, fix } = error;
	if (code === 'unauthorized') context.header('WWW-Authenticate', 'Bearer');
	if (error instanceof ApiError && error.retryAfterSeconds) {
		context.header('Retry-After', String(error.retryAfterSeconds));
	}
	const index = error instanceof QueueError ? error.index : undefined;
	return context.json({ error: { code, message, problem, fix, index } }, statusOf(code));
});

async function answer(context: Context<Env>, route: Route): Promise<Response> {
	const { env: host, req } = context;
	const token = /^Bearer +(\S+)$/i.exec(req.header('Authorization') ?? '')?.[1] ?? '';
	const identify = (): Promise<Rights> => authenticate(host.connect, host.password, token);
	const rights = await identify();
	const client = await host.connect();
	context.set('rights', rights);
	context.set('redisAddress', client.connection.where);
	if (route.needs !== 'signIn') rights.assertHas(route.needs);

	const given = route.upload ? readQuery(context, route) : await readJsonBody(req.raw);
	const input = parse(route.input, given);
	if (typeof input.queue === 'string') rights.assertSees(input.queue);

	const pass = new Pass(client, identify, req.raw.signal);
	try {
		// The sender decides how long the body takes to arrive.
		await pass.confirm();
		const output = await route.handle(input, {
			host,
			rights,
			token,
			client: client.as(rights.actor),
			person: client.asPerson(rights.actor),
			upload: req.raw,
			signal: pass.signal,
			confirmAccess: pass.confirm,
		});
		// A change that has been made is reported, whatever has become of the key since.
		if (route.needs === 'read') await pass.confirm();
		if (output instanceof Response) return guardDownload(output, pass.confirm);
		return context.json(rights.maskAnswer(output as object));
	} catch (error) {
		throw (hasCode(error, 'cancelled') && pass.refusal) || error;
	} finally {
		pass.close();
	}
}

function readQuery({ req }: Context<Env>, { input }: Route): unknown {
	const isList = (name: string): boolean => {
		const field: unknown = input.shape[name];
		return field instanceof z.ZodDefault && field.unwrap() instanceof z.ZodArray;
	};
	return Object.fromEntries(
		Object.entries(req.queries()).map(([name, values]) => [
			name,
			isList(name) ? values : values[0],
		]),
	);
}

/** The error as this sender may read it. */
function presentable(error: Error, context: Context<Env>): ApiError | QueueError {
	const rights = context.get('rights');
	const look = 'The log of n8n, or of the console command, says why.';
	if (!isExpected(error)) {
		context.env.log(`${context.env.path} failed: ${error.stack ?? messageOf(error)}`);
		return new ApiError('internal', 'Something went wrong in the console', look);
	}
	// Redis's address and its complaints are not for strangers.
	if (!rights && statusOf(error.code) === 503) {
		context.env.log(error.message);
		return new ApiError(error.code, 'The console cannot use its Redis', look);
	}
	if (!rights || rights.readsAll || error instanceof ApiError) return error;
	const problem = error.problem.replace(`Redis at ${context.get('redisAddress')}`, 'Redis');
	// "Did you mean" could name a queue that the key may not know of.
	const fix = error.code === 'queueNotFound' ? 'Check the name, or create it first.' : error.fix;
	return new QueueError(error.code, problem, fix, error.index);
}
