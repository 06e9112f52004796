// Named slots and a reusable queue: the rules, and each operation on Redis and on them.
import { waitFor } from '../../support/wait';
import { refuse } from './facts';

export const LOGINS = 'Logins';

export class Guards {
	/** Holders and waiters, in the order in which they asked. */
	claims = [];
	logins = [];
	private moment = 0;

	on(name, isHolding) {
		return this.claims.filter((claim) => claim.name === name && claim.holds === isHolding);
	}

	claimOf(run, name) {
		return this.claims.find((claim) => claim.run === run && claim.name === name);
	}

	/** The first in line gets a slot while it, and every holder, allows one more. */
	settle() {
		for (const claim of this.claims) {
			const holders = this.on(claim.name, true);
			if (this.on(claim.name, false)[0] === claim)
				claim.holds = [claim, ...holders].every(({ slots }) => holders.length < slots);
		}
		this.moment++;
	}

	acquire(run, name, slots, waits) {
		const own = this.claimOf(run, name);
		if (own) return slots < own.slots ? refuse('invalidInput') : { repeated: true };
		const claim = { run, name, slots, holds: false };
		this.claims.push(claim);
		this.settle();
		if (claim.holds || waits) return { repeated: false };
		this.claims.pop();
		return refuse('timeout');
	}

	release(run, name) {
		const own = this.on(name, true).find((claim) => claim.run === run);
		this.claims = this.claims.filter((claim) => claim !== own);
		return { released: Boolean(own) };
	}

	/** The order of those that came back at one moment is free, so it follows `told`. */
	borrow(run, count, told) {
		const placeOf = ({ value }) => (told.includes(value) ? told.indexOf(value) : count);
		const free = this.logins.filter(({ taker }) => !taker);
		const lent = free
			.sort((a, b) => a.usedAt - b.usedAt || placeOf(a) - placeOf(b))
			.slice(0, count);
		for (const login of lent) login.taker = run;
		return lent.map(({ value }) => value);
	}

	addLogin(id) {
		this.logins.push({ id, value: this.logins.length, taker: null, usedAt: this.moment });
	}

	giveBack(login) {
		Object.assign(login, { taker: null, usedAt: this.moment });
	}

	end(run) {
		this.claims = this.claims.filter((claim) => claim.run !== run);
		for (const login of this.logins) if (login.taker === run) this.giveBack(login);
	}
}

export function onGuards({ number, pick }, { client, model: { guards }, run }, marked) {
	const [name, slots] = [pick % 4 === 0 ? 'crm' : 'erp', [1, 1, 2, 3][number - 1]];
	const own = guards.claimOf(run.id, name);
	const login = guards.logins.find(({ taker }) => taker === run.id);
	const ref = login && { queue: LOGINS, id: marked.get(login.id) };
	const acquire = [
		() => run.acquire(name, { slots, waitMs: 0 }),
		() => guards.acquire(run.id, name, slots, false),
	];
	const release = [() => run.release(name), () => guards.release(run.id, name)];
	const borrow = [
		async () => (await run.getNext(LOGINS, { count: slots })).map(({ value }) => value),
		(told) => guards.borrow(run.id, slots, told),
	];
	const queueUp = [
		// It ends with its run at the latest, and the view shows whether it has got a slot.
		() => void run.acquire(name, { slots, waitMs: 3_600_000 }).catch(() => undefined),
		() => void guards.acquire(run.id, name, slots, true),
	];
	return {
		acquire: own?.holds === false ? release : acquire,
		queueUp: own ? release : queueUp,
		release,
		borrow,
		addLogin: [
			async () => (await client.queue(LOGINS).create([{ value: guards.logins.length }]))[0].id,
			(id) => (guards.addLogin(id), id),
		],
		giveBack: login
			? [async () => void (await run.unlock(ref)), () => guards.giveBack(login)]
			: borrow,
		closeLogin: login
			? [() => run[number > 2 ? 'complete' : 'fail'](ref), () => refuse('invalidInput')]
			: borrow,
	};
}

/** A waiter takes its slot a moment after it is free. */
export async function expectGuards(client, guards) {
	const runsOn = (name, holds) => guards.on(name, holds).map(({ run }) => run);
	const expected = [...new Set(guards.claims.map(({ name }) => name))]
		.sort()
		.map((name) => [name, runsOn(name, true).sort(), runsOn(name, false)]);
	const runsOf = (claims) => claims.map(({ runId }) => runId);
	let listed;
	const isSettled = async () => {
		listed = (await client.listSlots()).map(({ name, holders, waiters }) => [
			name,
			runsOf(holders).sort(),
			runsOf(waiters),
		]);
		return JSON.stringify(listed) === JSON.stringify(expected);
	};
	await waitFor(isSettled, { intervalMs: 1, timeoutMs: 10_000 }).catch(() => undefined);
	expect(listed).toEqual(expected);
	const { resources } = await client.queue(LOGINS).peek({ includeFinished: true });
	expect(resources).toMatchObject(
		guards.logins.map(({ taker }) => ({
			takenBy: taker,
			status: taker ? 'inProgress' : 'new',
			attempt: 1,
		})),
	);
}
