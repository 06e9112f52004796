import { NodeOperationError, type INode } from 'n8n-workflow';
import { messageOf, QueueError } from '../../lib/model/errors';
import { withLabels } from './field-labels';

const WAYS_TO_A_QUEUE =
	'Type its name in the node\'s Queue list, or use the console, the action "Create queue", or the option "Create Queue If Missing" of "Create resource".';

const fixOf = ({ code, fix }: QueueError): string =>
	code === 'queueNotFound' ? `${fix} ${WAYS_TO_A_QUEUE}` : fix;

/** The message says what happened and to which item; the description says what to do. */
export function toNodeError(node: INode, error: unknown, itemIndex?: number): Error {
	if (error instanceof QueueError) {
		const item = itemIndex === undefined ? '' : ` [item ${itemIndex}]`;
		const message = withLabels(error.problem) + item;
		const nodeError = new NodeOperationError(node, message, {
			description: fixOf(error),
			itemIndex,
		});
		// n8n swaps a message that holds a code such as ECONNREFUSED for a general one.
		nodeError.message = message;
		nodeError.context.queueCode = error.code;
		return nodeError;
	}
	// n8n's own errors, such as a broken expression's, already point at their cause.
	if (error instanceof Error && 'context' in error) return error;
	return new NodeOperationError(node, messageOf(error), { itemIndex });
}

/** For where n8n shows an error's message and not its description. */
export const withFixInMessage = (error: unknown): unknown =>
	error instanceof QueueError ? new QueueError(error.code, explain(error), error.fix) : error;

/** For an error that goes on as an item's data, where it needs no item number. */
export function explain(error: unknown): string {
	return error instanceof QueueError
		? `${withLabels(error.problem)}. ${fixOf(error)}`
		: messageOf(error);
}
