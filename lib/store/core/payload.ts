// Every value, result, file and free text goes into and out of Redis through here. Scripts never look inside.

import type { EncryptionKeys } from '../../model/connection';
import { encodeJson } from '../../model/json';
import type { FileInfo, ResourceFile } from '../../model/resource';
import { Cipher } from './cipher';

/** An encrypted value or result is this and the message. No JSON begins so. */
const MARK = '!';
/** Scripts put words of their own around a reason, so an encrypted text shows where it begins and ends. */
const ENCRYPTED_TEXT = /⟦([\w-]{46,})⟧/g;
const UNREADABLE_TEXT = '(This text cannot be decrypted)';
/** The names under which a request has free text about a resource. `files` lists the files' names. */
const TEXT_FIELDS = new Set(['reason', 'note', 'comment', 'text', 'files']);
const NO_KEY = '-';

/** The JSON of a value or result. The transport encrypts it. */
export function encodePayload(content: unknown, subject: 'value' | 'result'): string {
	return encodeJson(content, subject);
}

/** A resource's files are stored end to end. `list` goes into its record. */
export function encodeFiles(files: Array<Omit<FileInfo, 'size'> & { data: Uint8Array }>): {
	list: string;
	bytes: Buffer;
} {
	const list = files.map(({ data, ...info }) => ({ ...info, size: data.byteLength }));
	return { list: JSON.stringify(list), bytes: Buffer.concat(files.map(({ data }) => data)) };
}

export function decodeFiles(files: FileInfo[], bytes: Buffer): ResourceFile[] {
	let offset = 0;
	return files.map((file) => ({ ...file, data: bytes.subarray(offset, (offset += file.size)) }));
}

export const isEncrypted = (stored: string): boolean => stored.startsWith(MARK);

/** Encrypts with this host's key, if it has one. What its keys cannot decrypt comes back undefined. */
export class Codec {
	static readonly plain = new Codec();
	/** As encryption/modules/key.lua reads them. */
	readonly keyIds: string;

	private constructor(
		private readonly current?: Cipher,
		private readonly previous?: Cipher,
	) {
		this.keyIds = current ? `${current.id} ${previous?.id ?? NO_KEY}` : '';
	}

	static async of(options: EncryptionKeys, namespace: string): Promise<Codec> {
		const { encryptionKey, previousEncryptionKey } = options;
		const secrets = new Set([encryptionKey, previousEncryptionKey]);
		const ciphers = [...secrets].flatMap((each) => (each ? Cipher.derive(each, namespace) : []));
		return new Codec(...(await Promise.all(ciphers)));
	}

	get keyId(): string | undefined {
		return this.current?.id;
	}

	/** Whether it can read what was stored under this key, or under none. */
	opens(keyId: string | null): boolean {
		return keyId === null || keyId === this.keyId || keyId === this.previous?.id;
	}

	/** Whether it has all that the catalog's `key` names. */
	fits(stored: string): boolean {
		const [id, previous = NO_KEY] = stored.split(' ');
		return id === this.keyId && (previous === NO_KEY || previous === this.previous?.id);
	}

	/** Text is a value or a result, and bytes are files. */
	encrypt<Content extends string | Buffer>(plain: Content): Content {
		if (!this.current) return plain;
		const message = this.current.encrypt(plain);
		return (typeof plain === 'string' ? MARK + message.toString('base64') : message) as Content;
	}

	decrypt(stored: string): string | undefined {
		return isEncrypted(stored) ? this.decryptEncoded(stored.slice(MARK.length)) : stored;
	}

	decode(stored: string): unknown {
		try {
			return JSON.parse(this.decrypt(stored) ?? '');
		} catch {
			return undefined;
		}
	}

	/** Files that were stored before there was a key are exactly as long as their list says. */
	decryptFiles(files: FileInfo[], stored: Buffer): Buffer | undefined {
		const size = files.reduce((sum, file) => sum + file.size, 0);
		return stored.length === size ? stored : this.decryptMessage(stored);
	}

	encryptText(plain: string): string {
		if (!this.current || plain === '') return plain;
		return `⟦${this.current.encryptRepeatably(plain).toString('base64url')}⟧`;
	}

	decryptText(stored: string): string | undefined {
		if (!stored.includes('⟦')) return stored;
		let isWhole = true;
		const plain = stored.replace(ENCRYPTED_TEXT, (_, message: string) => {
			const part = this.decryptEncoded(message);
			isWhole &&= part !== undefined;
			return part ?? '';
		});
		return isWhole ? plain : undefined;
	}

	/** A reason that cannot be read must not keep anyone from the rest. */
	readonly showText = (stored: string): string => this.decryptText(stored) ?? UNREADABLE_TEXT;

	/** A request as JSON, with its free texts encrypted. A parking's note is the program's own. */
	stringify(request: unknown): string {
		if (!this.current) return JSON.stringify(request);
		const parking = (request as { parked?: unknown }).parked;
		const encrypt = (text: string): string => this.encryptText(text);
		return JSON.stringify(request, function (this: unknown, name, part: unknown) {
			const isText = typeof part === 'string' && TEXT_FIELDS.has(name) && this !== parking;
			return isText ? encrypt(part) : part;
		});
	}

	/** A plain digest would let anyone confirm a guess at what it was made of. */
	disguise(digest: string): string {
		return this.current?.hash(digest).toString('base64url') ?? digest;
	}

	private decryptEncoded(message: string): string | undefined {
		return this.decryptMessage(Buffer.from(message, 'base64'))?.toString();
	}

	private decryptMessage(message: Buffer): Buffer | undefined {
		return this.current?.decrypt(message) ?? this.previous?.decrypt(message);
	}
}
