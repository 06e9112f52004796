import type { VNode } from 'preact';
import { currentRoute, setParams } from '../route';
import { Button } from './button';

/** The address keeps the cursors of the pages passed, so that Newer works after a reload. */
const cursors = (): string[] => currentRoute().params.before?.split('_') ?? [];

export const currentCursor = (): string | undefined => cursors().at(-1);

/** Pages through a log. `next` is the cursor of the older page, if there may be one. */
export function CursorPager(props: {
	next: string | null;
	words?: [string, string];
}): VNode | null {
	const { next, words = ['Newer', 'Older'] } = props;
	const passed = cursors();
	if (passed.length === 0 && next === null) return null;
	const turnTo = (all: string[]) => () => setParams({ before: all.join('_') });
	return (
		<div class="pager">
			<Button icon="left" disabled={passed.length === 0} onClick={turnTo(passed.slice(0, -1))}>
				{words[0]}
			</Button>
			<Button icon="right" disabled={next === null} onClick={turnTo([...passed, next ?? ''])}>
				{words[1]}
			</Button>
		</div>
	);
}
