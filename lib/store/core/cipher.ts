import {
	createCipheriv,
	createDecipheriv,
	createHmac,
	createSecretKey,
	randomBytes,
	scrypt,
	type KeyObject,
} from 'node:crypto';
import { promisify } from 'node:util';

const ALGORITHM = 'aes-256-gcm';
const [ID_BYTES, IV_BYTES, TAG_BYTES] = [6, 12, 16];
const HEAD_BYTES = ID_BYTES + IV_BYTES;
const IVS_AT_ONCE = 256;

/** One key, for one namespace. A message is the key's ID, the IV, the ciphertext and the tag. */
export class Cipher {
	/** Tells keys apart, and gives nothing of them away. */
	readonly id: string;
	private readonly idBytes: Buffer;
	private readonly key: KeyObject;
	private readonly hashKey: KeyObject;
	private ivs = Buffer.alloc(0);

	private constructor(derived: Buffer) {
		this.key = createSecretKey(derived.subarray(0, 32));
		this.hashKey = createSecretKey(derived.subarray(32, 64));
		this.idBytes = derived.subarray(64);
		this.id = this.idBytes.toString('base64url');
	}

	/** The namespace is the salt, so what one namespace has stored cannot be read in another. */
	static async derive(secret: string, namespace: string): Promise<Cipher> {
		const stretch = promisify<string, string, number, Buffer>(scrypt);
		return new Cipher(await stretch(secret, `resource-queue ${namespace}`, 64 + ID_BYTES));
	}

	encrypt(plain: string | Buffer, iv = this.nextIv()): Buffer {
		const cipher = createCipheriv(ALGORITHM, this.key, iv);
		const body = cipher.update(plain);
		cipher.final();
		return Buffer.concat([this.idBytes, iv, body, cipher.getAuthTag()]);
	}

	/** The same text gives the same message, so that scripts can count equal ones. */
	encryptRepeatably(plain: string): Buffer {
		return this.encrypt(plain, this.hash(plain).subarray(0, IV_BYTES));
	}

	/** Undefined if the message is another key's, or has been altered. */
	decrypt(message: Buffer): Buffer | undefined {
		const end = message.length - TAG_BYTES;
		if (end < HEAD_BYTES || this.idBytes.compare(message, 0, ID_BYTES) !== 0) return undefined;
		const decipher = createDecipheriv(ALGORITHM, this.key, message.subarray(ID_BYTES, HEAD_BYTES));
		decipher.setAuthTag(message.subarray(end));
		const plain = decipher.update(message.subarray(HEAD_BYTES, end));
		try {
			decipher.final();
			return plain;
		} catch {
			return undefined;
		}
	}

	hash(text: string): Buffer {
		return createHmac('sha256', this.hashKey).update(text).digest();
	}

	/** Asking for twelve random bytes costs as much as encrypting a small value. */
	private nextIv(): Buffer {
		if (this.ivs.length === 0) this.ivs = randomBytes(IV_BYTES * IVS_AT_ONCE);
		const iv = this.ivs.subarray(0, IV_BYTES);
		this.ivs = this.ivs.subarray(IV_BYTES);
		return iv;
	}
}
