import UPNG from 'upng-js';

/** A palette of 256 colours looks the same at a third of the size. */
export function shrink(png: Buffer): Buffer {
	const image = UPNG.decode(new Uint8Array(png).buffer);
	return Buffer.from(UPNG.encode(UPNG.toRGBA8(image), image.width, image.height, 256));
}
