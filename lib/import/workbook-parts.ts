import { SaxesParser } from 'saxes';
import { fromBufferPromise, type Entry, type ZipFile } from 'yauzl';
import { MAX_UNPACKED_BYTES, unpacksTooLarge } from './source';

const MAX_DEPTH = 64;

/** Names come without their namespace prefix. */
export interface XmlListener {
	open?(name: string, attributes: Record<string, string | undefined>): void;
	close?(name: string): void;
	text?(text: string): void;
}

const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

/** The XML files inside an xlsx, read as streams and within one limit for them all. */
export class WorkbookParts {
	private bytesLeft = MAX_UNPACKED_BYTES;

	private constructor(
		private readonly zip: ZipFile,
		private readonly entries: Map<string, Entry>,
	) {}

	static async open(file: Buffer): Promise<WorkbookParts> {
		// yauzl stops a part that unpacks to more than it has declared.
		const zip = await fromBufferPromise(file, { validateEntrySizes: true });
		const entries = new Map<string, Entry>();
		for await (const entry of zip.eachEntry()) entries.set(entry.fileName.toLowerCase(), entry);
		return new WorkbookParts(zip, entries);
	}

	async read(path: string, listener: XmlListener): Promise<void> {
		const entry = this.entries.get(path.toLowerCase());
		if (!entry) throw new Error(`${path} is missing`);
		if ((this.bytesLeft -= entry.uncompressedSize) < 0) throw unpacksTooLarge();

		const parser = new SaxesParser({ position: false, xmlns: false });
		let depth = 0;
		parser.on('opentag', ({ name, attributes }) => {
			if (++depth > MAX_DEPTH) throw new Error(`${path} is nested too deeply`);
			listener.open?.(localName(name), attributes);
		});
		parser.on('closetag', ({ name }) => {
			depth--;
			listener.close?.(localName(name));
		});
		if (listener.text) {
			parser.on('text', listener.text);
			parser.on('cdata', listener.text);
		}
		const stream = await this.zip.openReadStreamPromise(entry);
		const decoder = new TextDecoder('utf-8', { fatal: true });
		for await (const chunk of stream)
			parser.write(decoder.decode(chunk as Buffer, { stream: true }));
		parser.close();
	}
}
