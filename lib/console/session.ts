import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Identity, Permission } from '../api/contract';
import { currentRoute, setParams } from './route';

/*
 * In n8n's sandbox only two things survive a reload: the address and the tab's name. People copy
 * the first, and the next site in the tab may read the second. So each holds only part of the
 * token, and neither is of use alone.
 */
const PART_IN_ADDRESS = 20;
const TAB_PREFIX = 'resource-queue:';

function restoreToken(): string | undefined {
	const { session } = currentRoute().params;
	if (!session || !window.name.startsWith(TAB_PREFIX)) return undefined;
	return window.name.slice(TAB_PREFIX.length) + session;
}

let token = restoreToken();
/** It ended without the user signing out. */
let lapsed = false;

export const currentToken = (): string | undefined => token;
export const sessionLapsed = (): boolean => lapsed;
export const partInAddress = (): string | undefined => token?.slice(-PART_IN_ADDRESS);

export function keepSession(newToken: string): void {
	token = newToken;
	window.name = TAB_PREFIX + token.slice(0, -PART_IN_ADDRESS);
	setParams({ session: partInAddress() });
}

export function forgetSession(hasLapsed = false): void {
	[token, lapsed] = [undefined, hasLapsed];
	window.name = '';
	setParams({ session: undefined });
}

export const IdentityContext = createContext<Identity | undefined>(undefined);

export function useMay(permission: Permission): boolean {
	return useContext(IdentityContext)?.permissions.includes(permission) ?? false;
}

/** The queues that the signed-in key is limited to, if it is. */
export function useOwnQueues(): string[] | null {
	return useContext(IdentityContext)?.queues ?? null;
}
