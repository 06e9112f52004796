import { createHash } from 'node:crypto';

/** A short name that stands for the text. Some are stored, so it must not change. */
export const digest = (text: string, length = 16): string =>
	createHash('sha256').update(text).digest('base64url').slice(0, length);
