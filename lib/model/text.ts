const PLAIN_ASCII = /^[ -~]*$/;

/** One spelling for text that is compared: trimmed, NFC, and valid as UTF-8. */
export function normalizeText(text: string): string {
	return PLAIN_ASCII.test(text) ? text.trim() : text.trim().toWellFormed().normalize('NFC');
}
