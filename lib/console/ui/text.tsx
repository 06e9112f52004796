import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { actorUrl, type Actor } from '../../model/actor';
import { formatExactMoment, formatMoment, type Moment } from '../format';
import { OutsideLink } from './button';
import { Icon } from './icon';

export const None = (): VNode => <span class="none">–</span>;

/** A moment in the viewer's zone. */
export function Time({ at }: { at: Moment | null | undefined }): VNode {
	if (at === null || at === undefined) return <None />;
	return (
		<time dateTime={new Date(at).toISOString()} title={formatExactMoment(at)}>
			{formatMoment(at)}
		</time>
	);
}

/** One line of a user's text, whole on hover. */
export function Clipped({ text }: { text: string | null | undefined }): VNode {
	if (!text) return <None />;
	return (
		<span class="clipped" title={text}>
			{text}
		</span>
	);
}

export type Tone = 'neutral' | 'info' | 'good' | 'warning' | 'bad';

export function Badge(props: { tone?: Tone; children: ComponentChildren }): VNode {
	return <span class={`badge ${props.tone ?? 'neutral'}`}>{props.children}</span>;
}

export function actorName({ type, name }: Actor): string {
	if (type === 'system') return 'The queue';
	return type === 'apiKey' ? `${name} (key)` : name;
}

/** Who did it, with a link to the execution where there is one. */
export function Who({ actor }: { actor: Actor }): VNode {
	const execution = actor.executionId ? ` #${actor.executionId}` : '';
	return (
		<OutsideLink href={actorUrl(actor)}>
			<Clipped text={actorName(actor) + execution} />
		</OutsideLink>
	);
}

export type Fact = [name: string, content: ComponentChildren];

/** Names with their values. Those with no value are left out. */
export function Facts({ facts }: { facts: Fact[] }): VNode {
	return (
		<dl class="facts">
			{facts
				.filter(([, content]) => content)
				.map(([name, content]) => (
					<div key={name}>
						<dt>{name}</dt>
						<dd>{content}</dd>
					</div>
				))}
		</dl>
	);
}

interface HeadProps {
	title: string;
	above?: ComponentChildren;
	beside?: ComponentChildren;
	about?: ComponentChildren;
	children?: ComponentChildren;
}

export function PageHead({ title, above, beside, about, children }: HeadProps): VNode {
	useEffect(() => {
		document.title = `${title} · Resource Queue`;
	}, [title]);
	return (
		<div class="page-head">
			<div>
				{above}
				<div class="row">
					<h1>{title}</h1>
					{beside}
				</div>
				{about && <p class="muted">{about}</p>}
			</div>
			<div class="row">{children}</div>
		</div>
	);
}

export function Brand(): VNode {
	return (
		<span class="brand">
			<Icon name="queue" />
			Resource Queue
		</span>
	);
}
