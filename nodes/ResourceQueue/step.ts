import type {
	IDataObject,
	IExecuteData,
	IExecuteFunctions,
	INodeExecutionData,
} from 'n8n-workflow';
import { setMaxListeners } from 'node:events';
import type { Client, Queue, Run } from '../../lib';
import { readDate } from '../../lib/model/dates';
import { invalidInput, type QueueError } from '../../lib/model/errors';
import { onWait } from '../../lib/model/waiting';
import { executionData, workflowOf } from '../shared/n8n/internals';
import { lineageOf } from '../shared/n8n/lineage';
import { NOWHERE, type Origin } from '../shared/n8n/origin';
import { outermostRunOf, type Outermost } from '../shared/n8n/outermost';
import { existingRunOf, runOf } from '../shared/n8n/run';
import { lendSlot } from '../shared/n8n/slots';
import { isOutsideExecution, ToolCall } from '../shared/n8n/tool-call';
import { queueNameOf } from '../shared/queue-locator';
import { isBlank, millisecondsOf } from './inputs';
import { ItemFiles } from './item-files';

/** What one input item gave: output items, an item for the second output, or its failure. */
export type Answer = INodeExecutionData[] | { second: INodeExecutionData } | { error: unknown };

/** The answer of an item that has been neither done nor refused. */
export const NOT_DONE: Answer = [];

/** Retry On Fail runs a node again for all its items. These are the answers of those that were done. */
const earlierTries = new WeakMap<IExecuteData, Map<number, Answer>>();

/** How long a tool keeps what it has got outside an execution, unless a later call uses it. */
export const KEEP_MINUTES = 15;
export const MOST_KEEP_MINUTES = 1440;

/** How many items are under way at once. */
const WAVE = 1000;
/** Smaller numbers are seconds or a spreadsheet's day counts, and would be read as 1970. */
const LEAST_TIMESTAMP = 1e11;

function holdsExpression(raw: unknown): boolean {
	if (typeof raw === 'string') return raw.startsWith('=');
	return typeof raw === 'object' && raw !== null && Object.values(raw).some(holdsExpression);
}

/** One run of the action node: its items, its parameters and its way to the queues. */
export class Step {
	readonly items: INodeExecutionData[];
	/** Aborts when the execution is stopped, or when an item's failure has failed the node. */
	readonly signal: AbortSignal;
	/** An AI Agent or an MCP client calls it, with input from the model. */
	readonly isTool: boolean;
	/** Set for a tool that is called outside an execution, as by an MCP client. */
	toolCall: ToolCall | undefined;
	private readonly done: Map<number, Answer> | undefined;
	private readonly failed = new AbortController();
	private readonly raw: Record<string, unknown>;
	private readonly constants = new Map<string, unknown>();
	private readonly evaluated = new Map<string, { index: number; value: unknown }>();
	private readonly shared = new Map<string, unknown>();
	private takeSlotBack: (() => Promise<void>) | undefined;

	/** `client` acts under the execution's name. */
	constructor(
		readonly context: IExecuteFunctions,
		readonly client: Client,
	) {
		this.items = context.getInputData();
		this.raw = context.getNode().parameters;
		this.isTool = context.getNode().type.endsWith('Tool');
		this.done = this.isTool ? undefined : earlierTries.get(context.getExecuteData());
		const cancelled = context.getExecutionCancelSignal();
		this.signal = AbortSignal.any([this.failed.signal, ...(cancelled ? [cancelled] : [])]);
		setMaxListeners(0, this.signal);
		onWait(this.signal, () => (this.takeSlotBack ??= lendSlot(context)));
	}

	/** Does the operation, and leaves n8n and the queues as the next node needs them. */
	async perform(operation: (step: Step) => Promise<Answer[]>): Promise<Answer[]> {
		if (this.isTool && isOutsideExecution(this.context))
			this.toolCall = await ToolCall.begin(this.context, this.client);
		let answers: Answer[] | undefined;
		try {
			answers = await operation(this);
			return this.keep(answers);
		} finally {
			await this.toolCall?.end({ failed: !answers || answers.some((each) => 'error' in each) });
			await this.takeSlotBack?.();
		}
	}

	/** A top-level parameter. One with no expression is read once for all items. */
	parameter<Value>(name: string, index: number, fallback?: Value): Value {
		if (this.constants.has(name)) return (this.constants.get(name) ?? fallback) as Value;
		const last = this.evaluated.get(name);
		if (last?.index === index) return last.value as Value;
		const raw = this.raw[name];
		const value = raw === undefined ? undefined : this.context.getNodeParameter(name, index);
		if (holdsExpression(raw)) {
			this.evaluated.set(name, { index, value });
			return value as Value;
		}
		this.constants.set(name, value);
		return (value ?? fallback) as Value;
	}

	options<Options extends object>(index: number): Partial<Options> {
		return this.parameter('options', index, {});
	}

	queueName(index: number): string {
		return queueNameOf(this.parameter('queue', index));
	}

	files(index: number, item = this.items[index]): ItemFiles {
		const isCombined = workflowOf(this.context).settings.binaryMode === 'combined';
		return new ItemFiles(item, isCombined);
	}

	/** An output item with new data and the files of an input item. */
	withFilesOf(index: number, json: object): INodeExecutionData {
		const item = this.items[index];
		const { binary } = json === item.json ? item : this.files(index);
		return { json: json as IDataObject, ...(binary && { binary }) };
	}

	/** The resources that an input item comes from. */
	origin(index: number): Origin {
		const lineage = lineageOf(executionData(this.context), workflowOf(this.context));
		const source = this.isTool ? undefined : this.context.getExecuteData().source?.main?.[0];
		return lineage.withOwnId(
			source ? lineage.originAt({ source, item: index }) : NOWHERE,
			this.items[index].json,
		);
	}

	/** Notes which items are done, in case n8n runs the node again. */
	private keep(answers: Answer[]): Answer[] {
		if (this.isTool || !this.context.getNode().retryOnFail) return answers;
		const done = [...answers.entries()].filter(
			([, answer]) => answer !== NOT_DONE && !('error' in answer),
		);
		earlierTries.set(this.context.getExecuteData(), new Map([...(this.done ?? []), ...done]));
		return answers;
	}

	/** This execution's run, started if there is none yet. */
	run(): Promise<Run> {
		if (!this.toolCall) return runOf(this.context, this.client);
		const { keepMinutes } = this.options<{ keepMinutes: unknown }>(0);
		const keepMs = millisecondsOf(keepMinutes, 'Keep For', 60, MOST_KEEP_MINUTES);
		return this.toolCall.run(Math.max(1000, keepMs ?? KEEP_MINUTES * 60_000));
	}

	/** The run that keeps slots and borrowed resources. Not for a tool outside an execution. */
	outermost(): Promise<Outermost> {
		return this.once('outermost', () => outermostRunOf(this.context, this.client));
	}

	/** For what takes no lock: the run if there is one, so that its own locks are not in the way. */
	async viewer(): Promise<Client | Run> {
		return (await existingRunOf(this.context, this.client)) ?? this.client;
	}

	async queue(index: number): Promise<Queue> {
		const name = this.queueName(index);
		return (await this.viewer()).queue(name);
	}

	/** Does the work for the first item that asks with this key, and gives the others its result. */
	once<Result>(key: string, work: () => Result): Result {
		if (!this.shared.has(key)) this.shared.set(key, work());
		return this.shared.get(key) as Result;
	}

	/** A date with no zone is read in the workflow's. Blank is none. */
	async date(input: unknown, label: string): Promise<Date | undefined> {
		if (isBlank(input)) return undefined;
		const isShort = typeof input === 'number' && input < LEAST_TIMESTAMP;
		return readDate(isShort ? String(input) : input, this.context.getTimezone()).catch(
			({ problem, fix }: QueueError) => Promise.reject(invalidInput(`${label}: ${problem}`, fix)),
		);
	}

	/**
	 * Starts `work` for many items together, so that their calls share round trips. It may return
	 * plain data for one output item.
	 */
	async each(work: (index: number) => Promise<Answer | { json: object }>): Promise<Answer[]> {
		const answers: Answer[] = [];
		let failure: { index: number; error: unknown } | undefined;
		const attempt = async (index: number): Promise<Answer> => {
			try {
				const answer = this.done?.get(index) ?? (await work(index));
				return 'json' in answer ? [answer as INodeExecutionData] : answer;
			} catch (error) {
				if (this.context.continueOnFail()) return { error };
				failure ??= { index, error };
				this.failed.abort();
				// Items that were only cut short by this failure are not its cause.
				return failure.index === index ? { error } : NOT_DONE;
			}
		};
		for (let start = 0; start < this.items.length && !failure; start += WAVE) {
			const wave = this.items.slice(start, start + WAVE);
			answers.push(...(await Promise.all(wave.map((_, offset) => attempt(start + offset)))));
		}
		return answers;
	}
}
