import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { FileInfo, ResourceRef } from '../../model/resource';
import { download, fetchFile } from '../api';
import { formatBytes } from '../format';
import { Button } from '../ui/button';
import { ProblemNote } from '../ui/states';
import { notLive, useAction, useLoad } from '../use-load';

const PICTURE = /^image\/(png|jpeg|gif|webp)$/;
const LONGEST_TEXT_BYTES = 100_000;

interface Props {
	of: ResourceRef;
	file: FileInfo;
	index: number;
}

/** Pictures and short texts are on show. Anything else could run scripts, so it is only saved. */
export function ReviewFile({ of: { queue, id }, file, index }: Props): VNode {
	const name = file.fileName ?? file.key;
	const input = { queue, id, index };
	const saving = useAction();
	const { data, problem } = useLoad(
		async (signal): Promise<{ picture?: Blob; text?: string }> => {
			const content = (): Promise<Blob> => fetchFile('reviews/file', input, signal);
			if (PICTURE.test(file.mimeType)) return { picture: await content() };
			const isText = file.mimeType.startsWith('text/') && file.size <= LONGEST_TEXT_BYTES;
			return isText ? { text: await (await content()).text() } : {};
		},
		[input],
		notLive,
	);
	return (
		<div class="review-file">
			<div class="row">
				<strong>{name}</strong>
				<span class="muted">{formatBytes(file.size)}</span>
				<Button
					icon="download"
					label={`Download ${name}`}
					busy={saving.busy}
					onClick={() => saving.run(() => download('reviews/file', input, name))}
				/>
			</div>
			{data?.picture && <Picture content={data.picture} name={name} />}
			{data?.text && <pre tabIndex={0}>{data.text}</pre>}
			<ProblemNote problem={saving.problem ?? problem} />
		</div>
	);
}

function Picture({ content, name }: { content: Blob; name: string }): VNode {
	const [address, setAddress] = useState<string>();
	useEffect(() => {
		const made = URL.createObjectURL(content);
		setAddress(made);
		return () => URL.revokeObjectURL(made);
	}, [content]);
	return <img src={address} alt={name} />;
}
