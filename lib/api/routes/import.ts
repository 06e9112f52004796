import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { LargeExport } from '../../import/large-export';
import { accountSchema, Ledger } from '../../import/ledger';
import { nameRow, toResources } from '../../import/mapping';
import { importOptionsSchema, type ImportOptions } from '../../import/options';
import { preview, previewSchema } from '../../import/preview';
import { refusalOf } from '../../import/question';
import type { Source } from '../../import/source';
import { PartlyAdded, QueueError } from '../../model/errors';
import type { ImportedResource } from '../../model/exported';
import { isRecord } from '../../model/json';
import { counted } from '../../model/limits';
import type { Rights } from '../rights';
import { route, type Call } from '../route';
import { inQueue } from '../schemas';
import { withUpload, type Parts } from '../upload';

const reportSchema = accountSchema.extend({
	added: z.int(),
	replaced: z.int().optional(),
	duplicates: z.int(),
});

export const importRoutes = {
	'import/preview': route({
		summary: 'Show how a file would be read',
		needs: 'add',
		upload: true,
		input: importOptionsSchema,
		output: previewSchema,
		handle: (options, call) => withUpload(call, options, (parts) => preview(parts, options)),
	}),

	'import/add': route({
		summary: 'Add the resources in a file. If one is invalid or in doubt, none is added',
		needs: 'add',
		upload: true,
		input: inQueue.extend(importOptionsSchema.shape),
		output: reportSchema,
		handle: ({ queue, ...options }, call) =>
			withUpload(call, options, (parts) => addAll(parts, queue, options, call)),
	}),
};

async function addAll(
	parts: Parts,
	queueName: string,
	options: ImportOptions,
	{ person, rights, confirmAccess }: Call,
): Promise<z.output<typeof reportSchema>> {
	const queue = person.queue(queueName);
	const ledger = new Ledger(Boolean(options.reference));
	async function eachPart(
		use: (resources: ImportedResource[], source: Source) => Promise<void>,
	): Promise<void> {
		for await (const source of parts) {
			try {
				await use(await resourcesOf(source, options, rights), source);
			} catch (error) {
				throw withOutcome(error, source, ledger.count('added'));
			}
		}
	}

	// Create checks all that it is given before it adds any, but it is given one part at a time.
	if (parts instanceof LargeExport) await eachPart((resources) => queue.check(resources));
	const importId = randomUUID().slice(0, 13);
	await eachPart(async (resources, source) => {
		await confirmAccess();
		// Those that shared a reference are no duplicates of each other, but are of an earlier import's.
		for (const { exported } of resources)
			if (exported?.sharesReference) exported.sharesReference = importId;
		const outcomes = await queue.create(resources);
		ledger.record(
			source,
			resources,
			outcomes.map(({ created, replaced }) =>
				created ? 'added' : replaced ? 'replaced' : 'duplicate',
			),
		);
	});
	const [added, duplicates] = [ledger.count('added'), ledger.count('duplicate')];
	return {
		added,
		replaced: ledger.count('replaced') || undefined,
		duplicates,
		...ledger.account(),
	};
}

async function resourcesOf(
	source: Source,
	options: ImportOptions,
	rights: Rights,
): Promise<ImportedResource[]> {
	const resources = await toResources(source, options).catch((error: unknown) => {
		// It may come of the reading that is in doubt.
		if (source.questions.length === 0) throw error;
		return [];
	});
	if (source.questions.length > 0) throw refusalOf(source.questions[0]);
	// To say that work was done, or who has locked it, is more than to add it.
	if (resources.some(needsManager))
		rights.assertHas('manage', 'import started, finished or locked resources');
	return resources;
}

function needsManager({ exported, locks: asked }: ImportedResource): boolean {
	// An import has no run to end, so such a lock would last until someone released it.
	if (!exported) return asked?.read === true || asked?.write === true;
	const { status, locks, review } = exported;
	return status !== 'new' || !!review || (isRecord(locks) && Object.values(locks).some(Boolean));
}

/** Says what has been added, where that is known. */
function withOutcome(error: unknown, source: Source, addedEarlier: number): unknown {
	if (!(error instanceof QueueError)) return error;
	const { code, problem, fix } = nameRow(error, source) as QueueError;
	if (addedEarlier > 0) {
		const earlier = `Earlier parts of the file had added ${counted(addedEarlier, 'resource')}.`;
		return new QueueError(code, problem, `${fix} ${earlier}`);
	}
	const isRefusal =
		(code === 'invalidInput' || code === 'limitExceeded') && !(error instanceof PartlyAdded);
	return new QueueError(code, problem, isRefusal ? `${fix} Nothing was added.` : fix);
}
