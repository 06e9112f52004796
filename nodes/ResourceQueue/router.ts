import type { IExecuteFunctions, INodeExecutionData, INodeProperties } from 'n8n-workflow';
import { invalidInput, quote } from '../../lib/model/errors';
import { acquireClientFor } from '../shared/clients';
import { explain, toNodeError, withFixInMessage } from '../shared/errors';
import { addNotes } from '../shared/n8n/pairing';
import { glanceAtParkedRuns } from '../shared/n8n/parking';
import { actorOf } from '../shared/n8n/run';
import { dropDown } from './drop-down';
import type { Operation, Subject } from './operation';
import { Step, type Answer } from './step';
import { subjects } from './subjects';

const byName = (a: { name: string }, b: { name: string }): number => a.name.localeCompare(b.name);

function propertiesOf({ value: subject, operations }: Subject): INodeProperties[] {
	const choices = operations.map(({ name, value, action, description }) => ({
		name,
		value,
		action,
		description,
	}));
	const choice: INodeProperties = {
		displayName: 'Operation',
		name: 'operation',
		...dropDown(choices.toSorted(byName), choices[0].value),
		noDataExpression: true,
		displayOptions: { show: { resource: [subject] } },
	};
	const fields = operations.flatMap(({ value, properties }) =>
		properties.map(({ displayOptions, ...property }) => ({
			...property,
			displayOptions: {
				...displayOptions,
				show: { resource: [subject], operation: [value], ...displayOptions?.show },
			},
		})),
	);
	return [choice, ...fields];
}

export const properties: INodeProperties[] = [
	{
		displayName: 'Resource',
		name: 'resource',
		type: 'options',
		noDataExpression: true,
		default: 'resource',
		options: subjects.map(({ name, value }) => ({ name, value })),
	},
	...subjects.flatMap(propertiesOf),
];

const outputNamesOf = ({ canFindNothing, outputNames }: Operation): string[] | undefined =>
	canFindNothing ? ['Found', 'Not Found'] : outputNames;

const branching = subjects.flatMap(({ value: subject, operations }) =>
	operations.flatMap((each) => {
		const names = outputNamesOf(each);
		return names ? [[`${subject}.${each.value}`, ...names]] : [];
	}),
);

/** An expression, which the editor works out again whenever the operation changes. */
export const outputs =
	`={{ ${JSON.stringify(branching)}.find((each) => each[0] === $parameter.resource + "." + $parameter.operation)?.slice(1).map((name) => ({ type: "main", displayName: name })) ?? [{ type: "main" }] }}` as const;

function chosenOperation(context: IExecuteFunctions): Operation {
	const subject = context.getNodeParameter('resource', 0, '') as string;
	const name = context.getNodeParameter('operation', 0, '') as string;
	const operation = subjects
		.find(({ value }) => value === subject)
		?.operations.find(({ value }) => value === name);
	if (operation) return operation;
	const problem = `There is no operation ${quote(name)} for ${quote(subject)}`;
	throw toNodeError(context.getNode(), invalidInput(problem, 'Pick one from the list.'));
}

async function answersOf(context: IExecuteFunctions, operation: Operation): Promise<Answer[]> {
	try {
		const { client, release } = await acquireClientFor(context);
		try {
			glanceAtParkedRuns(context, client);
			const step = new Step(context, client.as(actorOf(context)));
			if (operation.gives && !step.isTool)
				addNotes(context.getExecuteData(), {
					role: operation.gives,
					place: client.connection.place,
				});
			return await step.perform(operation.execute);
		} finally {
			release();
		}
	} catch (error) {
		return context.getInputData().map(() => ({ error }));
	}
}

export async function route(context: IExecuteFunctions): Promise<INodeExecutionData[][]> {
	const operation = chosenOperation(context);
	const node = context.getNode();
	const found: INodeExecutionData[] = [];
	// As an AI Agent's tool, the node has one output.
	const isTool = node.type.endsWith('Tool');
	const hasTwoOutputs = outputNamesOf(operation) && !isTool;
	const notFound = hasTwoOutputs ? [] : found;
	const send = (item: INodeExecutionData): number =>
		(operation.goesFirst?.(item.json) === false ? notFound : found).push(item);

	for (const [index, answer] of (await answersOf(context, operation)).entries()) {
		const pairedItem = { item: index };
		if (Array.isArray(answer)) {
			for (const item of answer) {
				item.pairedItem ??= pairedItem;
				send(item);
			}
		} else if ('second' in answer) {
			notFound.push({ ...answer.second, pairedItem });
		} else if (context.continueOnFail()) {
			send({ json: { error: explain(answer.error) }, pairedItem });
		} else {
			// A worker tells an MCP client only the message.
			throw toNodeError(node, isTool ? withFixInMessage(answer.error) : answer.error, index);
		}
	}
	return hasTwoOutputs ? [found, notFound] : [found];
}
