const PAGE_BYTES = 1 << 19;

/** How many items to ask for next. They can be a million times the usual size, so it starts with one. */
export class PageSize {
	count = 1;

	constructor(private readonly most: number) {}

	/** `bytes` is what the last `items` came to. */
	note(bytes: number, items = this.count): void {
		const fitting = Math.floor((items * PAGE_BYTES) / (bytes + 1));
		this.count = Math.max(1, Math.min(this.count * 4, fitting, this.most));
	}
}
