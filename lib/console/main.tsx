import { render } from 'preact';
import 'uplot/dist/uPlot.min.css';
import { App } from './app';
import { currentRoute } from './route';
import './styles/base.css';
import './styles/controls.css';
import './styles/layout.css';
import './styles/overlays.css';
import './styles/table.css';
import './styles/pages.css';
import './styles/reviews.css';

/** The second half of a double click must not land on the view that the first half opened. */
function ignoreStraySecondClicks(): void {
	let viewAtFirstClick = '';
	const guard = (event: MouseEvent): void => {
		const { page, params } = currentRoute();
		const dialogs = [...document.querySelectorAll('dialog h2')].map((title) => title.textContent);
		const view = JSON.stringify([page, params.resource, dialogs]);
		if (event.detail <= 1) viewAtFirstClick = view;
		if (view === viewAtFirstClick) return;
		event.preventDefault();
		event.stopPropagation();
	};
	for (const name of ['mousedown', 'click'] as const) addEventListener(name, guard, true);
}

ignoreStraySecondClicks();
const root = document.getElementById('app');
if (root) render(<App />, root);
