import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { Child, type ChildOptions } from './child';
import { n8nFolder, n8nModules } from './paths';
import { freePort, loopback } from './ports';

/** Keeps n8n on this machine: it listens on loopback and calls none of its maker's services. */
const localSettings = {
	N8N_LISTEN_ADDRESS: loopback,
	N8N_DIAGNOSTICS_ENABLED: 'false',
	N8N_VERSION_NOTIFICATIONS_ENABLED: 'false',
	N8N_TEMPLATES_ENABLED: 'false',
	N8N_DYNAMIC_BANNERS_ENABLED: 'false',
	N8N_VERIFIED_PACKAGES_ENABLED: 'false',
	N8N_UNVERIFIED_PACKAGES_ENABLED: 'true',
	N8N_LICENSE_AUTO_RENEW_ENABLED: 'false',
	N8N_PERSONALIZATION_ENABLED: 'false',
	// The address is plain HTTP on loopback, where some browsers drop a secure cookie.
	N8N_SECURE_COOKIE: 'false',
	N8N_HOST: loopback,
};

/** The modules that call out. n8n refuses the name of one that its version does not have. */
function modulesToDisable(): string[] {
	return ['mcp-registry', 'instance-ai'].filter((name) =>
		existsSync(join(n8nModules, 'n8n/dist/modules', name)),
	);
}

export interface N8nLaunch extends Omit<ChildOptions, 'cwd'> {
	userFolder: string;
	/** `['start']` or `['worker', ...]`. */
	args: string[];
}

/** Starts the installed n8n, and waits until it is ready. */
export async function launchN8n({ userFolder, args, env, ...options }: N8nLaunch): Promise<Child> {
	await mkdir(userFolder, { recursive: true });
	const bin = join(n8nModules, 'node/bin');
	const server = new Child(join(bin, 'node'), [join(n8nModules, 'n8n/bin/n8n'), ...args], {
		label: 'n8n',
		...options,
		cwd: userFolder,
		env: {
			...localSettings,
			N8N_DISABLED_MODULES: modulesToDisable().join(',') || undefined,
			N8N_RUNNERS_BROKER_PORT: String(await freePort()),
			NODE_COMPILE_CACHE: join(n8nFolder, 'compile-cache'),
			...env,
			// n8n starts its task runner with the `node` on PATH.
			PATH: `${bin}${delimiter}${process.env.PATH}`,
			NODE_ENV: 'production',
			N8N_USER_FOLDER: userFolder,
		},
	});
	await server.printed(/Editor is now accessible|worker is now ready/, 300_000);
	return server;
}
