// What a person does in n8n's editor.
import type { Locator, Page } from 'playwright-core';

export class Editor {
	constructor(readonly page: Page) {
		page.setDefaultTimeout(40_000);
	}

	part(testId: string): Locator {
		return this.page.locator(`[data-test-id="${testId}"]`);
	}

	/** An entry of the nodes panel. */
	entry(name: string): Locator {
		return this.part('node-creator-item-name').getByText(name, { exact: true });
	}

	async search(text: string) {
		await this.part('node-creator-search-bar').fill(text);
	}

	/** Opens the nodes panel, searches it, and clicks one entry after another. */
	async choose(text: string, ...entries: string[]) {
		await this.part('node-creator-plus-button').click();
		await this.search(text);
		for (const name of entries) await this.entry(name).click();
	}

	input(parameter: string): Locator {
		return this.part(`parameter-input-${parameter}`).locator('input, textarea').first();
	}

	async select(list: Locator, name: string) {
		await list.click();
		await this.page.getByRole('option', { name, exact: true }).click();
	}

	/** `button` is the text of the button under a group of options. */
	async addOption(button: string, name: string) {
		await this.select(this.part('collection-parameter-add').getByPlaceholder(button), name);
	}

	async closeNode() {
		await this.part('ndv-close-button').click();
		await this.part('ndv').waitFor({ state: 'hidden' });
	}

	async publish() {
		await this.part('workflow-open-publish-modal-button').click();
		await this.part('workflow-publish-button').click();
	}
}
