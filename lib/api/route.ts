import type { z } from 'zod';
import type { Client } from '../client/client';
import type { Permission, Rights } from './rights';

/** What the host, n8n or the command, knows about one request. */
export interface Host {
	connect: () => Promise<Client>;
	password: string;
	/** The request's path below the console's address: `/` or `/api/…`. */
	path: string;
	/** The console's address, with no closing slash. */
	address: string;
	/** The network address that the request came from. */
	sender: string;
	/** The address of n8n, where it is known. */
	instanceUrl?: string;
	log: (message: string) => void;
}

export interface Call {
	host: Host;
	rights: Rights;
	token: string;
	/** Acts under the sender's name, and respects locks. */
	client: Client;
	/** Acts as a person does: no lock restricts it, and its changes are audited. */
	person: Client;
	/** For a route that takes a file, the body is still unread. */
	upload: Request;
	/** Aborts when the sender hangs up, or its key or session ends. */
	signal: AbortSignal;
	/** Throws if the key or session has ended. Call it after anything slow, before acting or answering. */
	confirmAccess(): Promise<void>;
}

/** A route that answers with a file lists the file's media types in place of a schema. */
export type Answer = z.ZodType | readonly string[];
type Returned<Output extends Answer> = Output extends z.ZodType ? z.output<Output> : Response;

export interface Route<Input extends z.ZodObject = z.ZodObject, Output extends Answer = Answer> {
	summary: string;
	/** An input field named `queue` is also checked against the key's queues. */
	needs: Permission | 'signIn';
	/** The body is a file, and the input is in the query. */
	upload?: true;
	input: Input;
	output: Output;
	handle(input: z.output<Input>, call: Call): Promise<NoInfer<Returned<Output>>>;
}

export function route<Input extends z.ZodObject, Output extends Answer>(
	definition: Route<Input, Output>,
): Route<Input, Output> {
	return definition;
}
