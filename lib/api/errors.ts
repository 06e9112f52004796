import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { z } from 'zod';
import { QueueError, type ErrorCode } from '../model/errors';

const STATUS_OF = {
	invalidInput: 400,
	unauthorized: 401,
	forbidden: 403,
	notFound: 404,
	queueNotFound: 404,
	resourceNotFound: 404,
	conditionNotFound: 404,
	limitExceeded: 413,
	tooManyAttempts: 429,
	internal: 500,
} as const;

export type ApiErrorCode = ErrorCode | keyof typeof STATUS_OF;

/** A refusal that only HTTP has. The library's own are `QueueError`s. */
export class ApiError extends Error {
	override readonly name = 'ApiError';

	constructor(
		readonly code: ApiErrorCode,
		readonly problem: string,
		readonly fix: string,
		readonly retryAfterSeconds?: number,
	) {
		super(`${problem}. ${fix}`);
	}
}

export const failureSchema = z
	.object({
		error: z.object({
			code: z.string() as z.ZodType<ApiErrorCode>,
			message: z.string().describe('What happened and what to do, ready to show.'),
			problem: z.string(),
			fix: z.string(),
			index: z.int().optional().describe('The position of the entry at fault, from 0.'),
		}),
	})
	.meta({ id: 'Failure' });

export const isExpected = (error: unknown): error is ApiError | QueueError =>
	error instanceof ApiError || error instanceof QueueError;

export function statusOf(code: ApiErrorCode): ContentfulStatusCode {
	if (/^(redis|archive|encryption)/.test(code) || code === 'clientClosed' || code === 'newerFormat')
		return 503;
	// All the rest say that the state of a resource or a run does not allow the request.
	return STATUS_OF[code as keyof typeof STATUS_OF] ?? 409;
}
