import type { VNode } from 'preact';
import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from 'preact/hooks';
import type { Identity, Permission } from '../api/contract';
import { AuditPage } from './access/audit-page';
import { KeysPage } from './access/keys-page';
import { SignIn } from './access/sign-in';
import { AddOnlyPage } from './add/add-only-page';
import { call } from './api';
import { ChartsPage } from './charts/charts-page';
import { formatNumber, viewerZone, wordsOf } from './format';
import { LaunchPage } from './launch/launch-page';
import { asProblem } from './problem';
import { GroupsPage } from './queues/groups-page';
import { QueuePage } from './queues/queue-page';
import { QueuesPage } from './queues/queues-page';
import { ReviewsPage, useWaitingReviews } from './reviews/reviews-page';
import { linkTo, setParams, useRoute, type Params, type Route } from './route';
import { currentToken, forgetSession, IdentityContext, partInAddress } from './session';
import { StorageNotices, WithStorage } from './storage';
import { Button } from './ui/button';
import { SelectField } from './ui/fields';
import { Icon, type IconName } from './ui/icon';
import { Popover } from './ui/popover';
import { Empty, ProblemNote, WhenLoaded } from './ui/states';
import { Brand, Clipped } from './ui/text';
import { Toasts } from './ui/toast';
import { useLoad } from './use-load';

const SIGN_OUT_WAIT_MS = 5000;

interface Page {
	id: string;
	View: (props: { params: Params }) => VNode;
	needs: Permission;
	tab?: [label: string, icon: IconName];
}

const PAGES: Page[] = [
	{ id: 'queues', View: QueuesPage, needs: 'read', tab: ['Queues', 'queue'] },
	{ id: 'queue', View: QueuePage, needs: 'read' },
	{ id: 'groups', View: GroupsPage, needs: 'read' },
	{ id: 'reviews', View: ReviewsPage, needs: 'review', tab: ['Reviews', 'check'] },
	{ id: 'launch', View: LaunchPage, needs: 'read', tab: ['Launch conditions', 'bolt'] },
	{ id: 'charts', View: ChartsPage, needs: 'read', tab: ['Charts', 'chart'] },
	{ id: 'audit', View: AuditPage, needs: 'read', tab: ['Audit log', 'clock'] },
	{ id: 'keys', View: KeysPage, needs: 'admin', tab: ['Access keys', 'key'] },
];

export function App(): VNode {
	const route = useRoute();
	const { theme = '', session } = route.params;
	useLayoutEffect(() => {
		document.documentElement.dataset.theme = theme;
	}, [theme]);
	useEffect(() => {
		// An older or a pasted address may carry another session's part.
		if (session !== partInAddress()) setParams({ session: partInAddress() });
	}, [session]);
	return currentToken() ? <SignedIn route={route} /> : <SignIn />;
}

function SignedIn({ route: asked }: { route: Route }): VNode {
	const { data: identity, problem } = useLoad(
		(signal) => call('session/get', {}, signal),
		[],
		(known) => !known,
	);
	if (!identity) {
		return (
			<main>
				<WhenLoaded loaded={{ problem }}>{() => null}</WhenLoaded>
			</main>
		);
	}
	const pages = PAGES.filter(({ needs }) => identity.permissions.includes(needs));
	// Reviews are all that a reviewer has, wherever a link leads.
	const route = identity.role === 'reviewer' ? { ...asked, page: 'reviews' } : asked;
	return (
		<IdentityContext.Provider value={identity}>
			<TopBar identity={identity} pages={pages} route={route} />
			<WithStorage>
				<Content key={`${route.page} ${route.params.name}`} pages={pages} route={route} />
			</WithStorage>
			<Toasts />
		</IdentityContext.Provider>
	);
}

function Content({ pages, route }: { pages: Page[]; route: Route }): VNode {
	const main = useRef<HTMLElement>(null);
	const [error] = useErrorBoundary() as [unknown, unknown];
	useEffect(() => {
		if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
	}, []);
	const View = pages.length === 0 ? AddOnlyPage : pages.find(({ id }) => id === route.page)?.View;
	return (
		<main ref={main} class="stack" tabIndex={-1}>
			<StorageNotices />
			{error ? (
				<ProblemNote problem={asProblem(error)}>
					<Button onClick={() => location.reload()}>Reload the page</Button>
				</ProblemNote>
			) : View ? (
				<View params={route.params} />
			) : (
				<Empty icon="search" title="There is no such page for you">
					The address is mistyped, or your key does not allow it. See the{' '}
					<a href={linkTo('queues')}>list of queues</a>.
				</Empty>
			)}
		</main>
	);
}

function TopBar(props: { identity: Identity; pages: Page[]; route: Route }): VNode {
	const { identity, pages, route } = props;
	const current = ['queue', 'groups'].includes(route.page) ? 'queues' : route.page;
	const waiting = useWaitingReviews(identity.permissions.includes('review'));
	const isUseful = (id: string): boolean => id !== 'reviews' || id === current || waiting > 0;
	const signOut = (): void => {
		// This tab forgets the token even if the server cannot be told.
		const forget = (): void => forgetSession();
		call('session/end', {}, AbortSignal.timeout(SIGN_OUT_WAIT_MS)).then(forget, forget);
	};
	return (
		<header class="top-bar">
			<Brand />
			<nav aria-label="Pages">
				{pages.map(
					({ id, tab }) =>
						tab &&
						isUseful(id) && (
							<a key={id} href={linkTo(id)} aria-current={id === current ? 'page' : undefined}>
								<Icon name={tab[1]} />
								{tab[0]}
								{id === 'reviews' && waiting > 0 && (
									<span class="count">{formatNumber(waiting)}</span>
								)}
							</a>
						),
				)}
			</nav>
			<Popover
				menu
				class="button quiet"
				label={`Account: ${identity.name}`}
				trigger={
					<>
						<Icon name="person" />
						<Clipped text={identity.name} />
						<Icon name="down" />
					</>
				}
			>
				<p class="hint">
					Role: {wordsOf(identity.role)}
					<br />
					Times are in {viewerZone}
				</p>
				<SelectField
					label="Theme"
					value={route.params.theme ?? ''}
					choices={[
						['', 'Same as this device'],
						['light', 'Light'],
						['dark', 'Dark'],
					]}
					onChange={(theme) => setParams({ theme })}
				/>
				<Button icon="back" onClick={signOut}>
					Sign out
				</Button>
			</Popover>
		</header>
	);
}
