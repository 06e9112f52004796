#!/usr/bin/env node
import { messageOf } from '../model/errors';

export interface Command {
	/** Printed for `--help`. */
	usage: string;
	/** `args` are those after the command's name. It may set `process.exitCode`. */
	run(args: string[]): Promise<void>;
}

const COMMANDS: Record<string, { summary: string; load: () => Promise<Command> }> = {
	console: { summary: 'Serve the web console and the HTTP API', load: () => import('./console') },
	check: {
		summary: 'Check the set-up of Redis and the stored data',
		load: () => import('./check'),
	},
	backup: { summary: 'Write a namespace to a file', load: () => import('./backup') },
	restore: { summary: 'Fill a namespace from a backup', load: () => import('./restore') },
	reconcile: { summary: 'Make Redis agree with the archive', load: () => import('./reconcile') },
};

const USAGE = `Usage: resource-queue <command> [options]

${Object.entries(COMMANDS)
	.map(([name, { summary }]) => `  ${name.padEnd(11)}${summary}`)
	.join('\n')}

"resource-queue <command> --help" describes a command.`;

const asksForHelp = (arg: string): boolean => arg === '--help' || arg === '-h';

async function main([name = '--help', ...args]: string[]): Promise<void> {
	if (asksForHelp(name) || name === 'help') return console.log(USAGE);
	if (!Object.hasOwn(COMMANDS, name)) throw new Error(`There is no such command.\n\n${USAGE}`);
	const command = await COMMANDS[name].load();
	if (args.some(asksForHelp)) return console.log(command.usage);
	await command.run(args);
}

main(process.argv.slice(2)).catch((error: unknown) => {
	console.error(messageOf(error));
	process.exitCode = 1;
});
