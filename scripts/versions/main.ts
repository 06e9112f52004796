// `npm run test:versions -- [names] [--jest-option=value ...]` runs tests on other versions of Redis
// and n8n than `npm test` does. The names are in targets.ts.
import { Child } from '../lib/child';
import { projectRoot } from '../lib/paths';
import { say } from '../lib/progress';
import { defaultNames, targetNamed, type Target } from './targets';

async function passes(args: string[], env: NodeJS.ProcessEnv): Promise<boolean> {
	const child = new Child(process.execPath, args, {
		cwd: projectRoot,
		env: { ...process.env, ...env },
		onOutput: (text) => process.stdout.write(text),
	});
	return (await child.exited) === 0;
}

async function test({ prepare, tests }: Target, jestOptions: string[]): Promise<boolean> {
	const { env, expected } = await prepare();
	return (
		(await passes(['--require', 'tsx/cjs', 'scripts/versions/check-programs.ts', expected], env)) &&
		passes([require.resolve('jest/bin/jest'), ...tests, ...jestOptions], env)
	);
}

async function main(args: string[]): Promise<void> {
	const jestOptions = args.filter((arg) => arg.startsWith('-'));
	const given = args.filter((arg) => !arg.startsWith('-'));
	const chosen = (given.length ? given : defaultNames).map((name) => ({
		name,
		target: targetNamed(name),
	}));

	const summary: string[] = [];
	for (const { name, target } of chosen) {
		say(`\n=== ${name} ===`);
		const started = Date.now();
		const passed = await test(target, jestOptions).catch(fail);
		if (!passed) process.exitCode = 1;
		const seconds = Math.round((Date.now() - started) / 1000);
		summary.push(`${name}: ${passed ? 'passed' : 'FAILED'} in ${seconds} s`);
	}
	say(`\n${summary.join('\n')}`);
}

function fail(error: Error): void {
	console.error(error.message);
	process.exitCode = 1;
}

main(process.argv.slice(2)).catch(fail);
