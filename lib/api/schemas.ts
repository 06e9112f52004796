// Inputs that several routes share.
import { z } from 'zod';
import { boundedText } from '../model/fields';
import { LIMITS } from '../model/limits';
import { queueNameSchema } from '../model/queue';
import { newResourceSchema } from '../model/resource';

export const nothing = z.strictObject({});
export const inQueue = z.strictObject({ queue: queueNameSchema });
export const idSchema = boundedText(200).min(1, 'must not be empty');
export const oneResource = inQueue.extend({ id: idSchema });

const fileSchema = newResourceSchema.shape.files.unwrap().element.extend({
	data: z
		.string('must be Base64 text')
		.refine((text) => !/[^\w+/=\s-]/.test(text), 'must be Base64 text')
		.describe('The bytes, in Base64.')
		.transform((text) => Buffer.from(text, 'base64')),
});

/** A new resource as JSON carries it. */
export const postedResourceSchema = newResourceSchema.extend({
	files: z
		.array(fileSchema)
		.max(LIMITS.files, `must hold at most ${LIMITS.files} files`)
		.optional(),
});
