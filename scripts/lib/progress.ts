const reminderMs = 10_000;

export function say(text: string): void {
	process.stdout.write(`${text}\n`);
}

/** Announces a slow step, and shows that it is still going until it ends. */
export async function step<T>(title: string, work: () => Promise<T>): Promise<T> {
	say(`${title}...`);
	const started = Date.now();
	const reminder = setInterval(
		() => say(`  still working (${Math.round((Date.now() - started) / 1000)} s)`),
		reminderMs,
	);
	try {
		return await work();
	} finally {
		clearInterval(reminder);
	}
}
