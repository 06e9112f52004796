/**
 * What the page and the server agree on, derived from the routes. Import it with `import type`.
 *
 * - The shell has `<div id="app" data-api="…" data-instance-url="…">`. `data-api` is an address,
 *   relative to the page, with no closing slash. `data-instance-url` is n8n's address, or empty.
 * - A route named `queues/list` is `POST <data-api>/queues/list`, with its input as a JSON body and
 *   `Authorization: Bearer <token>`. It answers 200 with its output, or else with an `ApiFailure`.
 * - The `import/…` routes take their input in the query, and the file as the body.
 * - The token of `session/start` stands in for the password. Keep it in `history.state`, which
 *   survives a reload inside n8n's sandbox, and never in the address, which people copy.
 * - The page may load nothing from elsewhere: images and fonts must be `data:` or `blob:`.
 */
import type { z } from 'zod';
import type { failureSchema } from './errors';
import type { RouteName } from './route-names';
import type { routes } from './routes';
import type { signInRoute } from './routes/access';

export type { KeyInfo, Role } from '../model/access';
export type { Forecast } from './forecast';
export type { Identity, Permission } from './rights';
export type { RouteName };

type Routes = typeof routes & { 'session/start': typeof signInRoute };
type Answered<Answer> = Answer extends z.ZodType ? z.output<Answer> : Blob;

export type Input<Name extends RouteName> = z.input<Routes[Name]['input']>;
export type Output<Name extends RouteName> = Answered<Routes[Name]['output']>;

export type ApiFailure = z.output<typeof failureSchema>;
export type QueueRow = Output<'queues/get'>;
export type ImportQuery = Input<'import/preview'>;
export type ImportPreview = Output<'import/preview'>;
