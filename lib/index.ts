export { connect, type Client } from './client/client';
export type { HandlerRun } from './client/handler-run';
export type { BulkInput, Queue } from './client/queue';
export type { Run } from './client/run';
export type { Handler, Worker } from './client/worker';
export type { Actor } from './model/actor';
export type { ConnectOptions } from './model/connection';
export { FinalFailure, QueueError, type ErrorCode } from './model/errors';
export type { EventType, QueueEvent } from './model/events';
export type { ConditionInput, WhereInput } from './model/filter';
export type { GroupInfo, GroupPage, ListGroupsInput } from './model/groups';
export type { HistoryEvent } from './model/history-events';
export { LIMITS } from './model/limits';
export type { Unjudged } from './model/matching';
export type * from './model/operations';
export type * from './model/process';
export type * from './model/queue';
export type * from './model/resource';
export type * from './model/run';
export {
	SlotTimeout,
	type Acquired,
	type AcquireInput,
	type Released,
	type SlotInfo,
} from './model/slots';
export type { Storage } from './model/storage';
export type { SortField } from './model/sorting';
