import type { WorkflowIdentity } from '../../model/launch-identity';
import { Script } from '../redis/scripts';
import type { Store } from '../store';

interface Move {
	run: string;
	condition: string;
	workflow: string;
}

const IDENTIFY = new Script<{ id: string; identity: string; forgetTimesOf?: string }>(
	'launch/identify',
);
const MOVE_RUNS = new Script<{ moves: Move[] }>('launch/move-runs');
const MOVES_PER_CALL = 100;

/** `forgetTimesOf` is a condition whose set times up to now must start nothing. */
export async function saveIdentity(
	store: Store,
	identity: WorkflowIdentity,
	forgetTimesOf?: string,
): Promise<void> {
	await store.call(IDENTIFY, {
		id: identity.id,
		identity: JSON.stringify(identity),
		forgetTimesOf,
	});
}

export async function moveRuns(store: Store, moves: Move[]): Promise<void> {
	for (let start = 0; start < moves.length; start += MOVES_PER_CALL) {
		const page = moves.slice(start, start + MOVES_PER_CALL);
		await store.call(MOVE_RUNS, { moves: page }, { weight: page.length * 2 });
	}
}
