import { z } from 'zod';
import { ROLES, type KeyInfo } from '../model/access';
import type { Actor } from '../model/actor';
import { quote } from '../model/errors';
import { isEventQueue } from '../model/events';
import { queueNameKey } from '../model/queue';
import type { Resource } from '../model/resource';
import { ApiError } from './errors';

const PERMISSIONS = ['read', 'add', 'work', 'review', 'manage', 'admin'] as const;
export type Permission = (typeof PERMISSIONS)[number];

export const identitySchema = z
	.object({
		name: z.string(),
		role: z.enum([...ROLES, 'admin']),
		permissions: z.array(z.enum(PERMISSIONS)),
		queues: z.array(z.string()).nullable().describe('null is every queue.'),
	})
	.meta({ id: 'Identity' });
export type Identity = z.output<typeof identitySchema>;

const GRANTS: Record<Identity['role'], Permission[]> = {
	viewer: ['read'],
	producer: ['add'],
	worker: ['add', 'work'],
	reviewer: ['review'],
	manager: ['read', 'add', 'work', 'review', 'manage'],
	admin: [...PERMISSIONS],
};

export function rolesWith(permission: Permission): string[] {
	return Object.entries(GRANTS).flatMap(([role, has]) => (has.includes(permission) ? role : []));
}

/** What the sender of a request may do: the holder of a key or, with none, the admin. */
export class Rights {
	readonly identity: Identity;
	readonly actor: Actor;
	/** Unlike the name, it is never given to a later key. */
	readonly id: string;
	private readonly queueKeys?: Set<string>;

	constructor(private readonly key: KeyInfo | null) {
		const { id = 'admin', name = 'Admin', role = 'admin', queues = null } = key ?? {};
		this.id = id;
		this.identity = { name, role, permissions: GRANTS[role], queues };
		this.actor = { type: key ? 'apiKey' : 'person', name };
		// A queue of events holds the values of whichever queues its trigger listens to.
		if (queues)
			this.queueKeys = new Set(queues.map(queueNameKey).filter((key) => !isEventQueue(key)));
	}

	get limited(): boolean {
		return this.queueKeys !== undefined;
	}

	get readsAll(): boolean {
		return this.has('read') && !this.limited;
	}

	is({ type, name }: Actor): boolean {
		return type === this.actor.type && name === this.actor.name;
	}

	has(permission: Permission): boolean {
		return this.identity.permissions.includes(permission);
	}

	sees(queue: string): boolean {
		return this.queueKeys?.has(queueNameKey(queue)) ?? true;
	}

	/** What concerns no queue is hidden from a limited key. */
	seesEach(queues: string[]): boolean {
		return !this.limited || (queues.length > 0 && queues.every((queue) => this.sees(queue)));
	}

	/** A revoked key's name can be given again, so the date counts too. */
	isAuthorOf({ author, createdAt }: Resource): boolean {
		return this.is(author) && createdAt >= (this.key?.createdAt ?? '');
	}

	assertHas(permission: Permission, deed = 'do this'): void {
		if (this.has(permission)) return;
		throw this.refusal(
			`has the role ${this.identity.role}, which may not ${deed}`,
			`Sign in or use a key as ${rolesWith(permission).join(' or ')}.`,
		);
	}

	/** The answer is the same whether or not the queue exists. */
	assertSees(queue: string): void {
		if (this.sees(queue)) return;
		throw this.refusal(
			`may not use the queue ${quote(queue)}`,
			'Check the name, or ask the admin for a key that includes this queue.',
		);
	}

	assertSeesAll(): void {
		if (!this.limited) return;
		throw this.refusal(
			'is limited to some queues, and this affects others too',
			'Use a key that is not limited.',
		);
	}

	/** Settings without the name of a queue that is out of reach. */
	mask<Settings extends { failedQueue?: unknown }>(settings: Settings): Settings {
		const { failedQueue } = settings;
		const hidden = typeof failedQueue === 'string' && !this.sees(failedQueue);
		return hidden ? { ...settings, failedQueue: null } : settings;
	}

	/** A parent or a follow-up without the names of its children's queues that are out of reach. */
	maskResource<Shown extends Pick<Resource, 'children'>>(resource: Shown): Shown {
		const { children } = resource;
		if (!children || !this.limited) return resource;
		const queues = children.queues.filter((queue) => this.sees(queue));
		return { ...resource, children: { ...children, queues } };
	}

	/** The same for a route's answer, which is a resource or has `resource` or `resources`. */
	maskAnswer(answer: Partial<Resource> & { resource?: Resource; resources?: Resource[] }): object {
		if (!this.limited || Array.isArray(answer)) return answer;
		const { resource, resources } = answer;
		return {
			...this.maskResource(answer),
			...(resource && { resource: this.maskResource(resource) }),
			...(resources && { resources: resources.map((each) => this.maskResource(each)) }),
		};
	}

	private refusal(problem: string, fix: string): ApiError {
		return new ApiError('forbidden', `The key ${quote(this.identity.name)} ${problem}`, fix);
	}
}
