import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { say } from './progress';

const installCommands = {
	'apt-get': [
		['update', '-qq'],
		['install', '-y', '--no-install-recommends'],
	],
	dnf: [['install', '-y']],
	pacman: [['-S', '--noconfirm', '--needed']],
	brew: [['install']],
};
type PackageManager = keyof typeof installCommands;

interface Program {
	title: string;
	/** Names to look for on PATH, or full paths. */
	candidates: () => string[];
	packages: Record<PackageManager, string>;
}

/** Debian keeps PostgreSQL's server programs off PATH, in one folder for each version. */
function debianPostgresPaths(): string[] {
	const root = '/usr/lib/postgresql';
	const versions = existsSync(root) ? readdirSync(root) : [];
	return versions.reverse().map((version) => join(root, version, 'bin/postgres'));
}

const programs = {
	redis: {
		title: 'Redis',
		candidates: (): string[] => ['redis-server', 'valkey-server'],
		packages: { 'apt-get': 'redis-server', dnf: 'redis', pacman: 'valkey', brew: 'redis' },
	},
	postgres: {
		title: 'PostgreSQL',
		candidates: (): string[] => ['postgres', ...debianPostgresPaths()],
		packages: {
			'apt-get': 'postgresql',
			dnf: 'postgresql-server',
			pacman: 'postgresql',
			brew: 'postgresql',
		},
	},
	luacheck: {
		title: 'Luacheck',
		candidates: (): string[] => ['luacheck'],
		packages: { 'apt-get': 'lua-check', dnf: 'luacheck', pacman: 'luacheck', brew: 'luacheck' },
	},
	chromium: {
		title: 'Chromium',
		candidates: (): string[] => [
			'chromium',
			'chromium-browser',
			'google-chrome',
			'/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
		],
		packages: { 'apt-get': 'chromium', dnf: 'chromium', pacman: 'chromium', brew: 'google-chrome' },
	},
} satisfies Record<string, Program>;

function locate(candidates: string[]): string | undefined {
	const folders = (process.env.PATH ?? '').split(delimiter);
	return candidates
		.flatMap((name) => (name.startsWith('/') ? name : folders.map((folder) => join(folder, name))))
		.find((path) => existsSync(path));
}

function install({ title, packages }: Program): void {
	const manager = (Object.keys(installCommands) as PackageManager[]).find((name) => locate([name]));
	if (!manager) return;

	say(`${title} is not installed. Installing the package ${packages[manager]} with ${manager}...`);
	const asRoot = manager === 'brew' || process.getuid?.() === 0 ? [] : ['sudo'];
	const steps = installCommands[manager];
	for (const args of steps) {
		const [command, ...rest] = [
			...asRoot,
			'env',
			'DEBIAN_FRONTEND=noninteractive',
			manager,
			...args,
		];
		if (args === steps.at(-1)) rest.push(packages[manager]);
		spawnSync(command, rest, { stdio: 'inherit' });
	}
}

/** The path of a program, which the system's package manager installs first if it is missing. */
export function ensureProgram(name: keyof typeof programs): string {
	const program: Program = programs[name];
	if (!locate(program.candidates())) install(program);
	const path = locate(program.candidates());
	if (path) return path;
	throw new Error(
		`${program.title} could not be installed. Install it yourself, so that ` +
			`"${program.candidates()[0]}" is on PATH, and run this again.`,
	);
}
