import { TestEnvironment } from 'jest-environment-node';
import type { Child } from '../../../scripts/lib/child';

interface TestEvent {
	name: string;
	test?: { name: string; errors: unknown[] };
}

/** Shows n8n's log when a test fails, and ends the servers that a test file leaves running. */
export default class ServerEnvironment extends TestEnvironment {
	private get servers(): Child[] {
		return [...((this.global.liveChildren as Set<Child> | undefined) ?? [])];
	}

	handleTestEvent({ name, test }: TestEvent): void {
		if (name !== 'test_done' || !test?.errors.length) return;
		for (const { label, output } of this.servers.filter(({ label }) => label.startsWith('n8n'))) {
			process.stderr.write(`\nLog of ${label} after "${test.name}":\n${output.slice(-3000)}\n`);
		}
	}

	override async teardown(): Promise<void> {
		await Promise.all(this.servers.map((server) => server.kill()));
		await super.teardown();
	}
}
