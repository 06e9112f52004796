import { createContext, type ComponentChildren, type VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { percentDone } from '../model/limits';
import type { Storage } from '../model/storage';
import { call } from './api';
import { useMay } from './session';
import { Note } from './ui/states';
import { useLoad } from './use-load';

const StorageContext = createContext<Storage | undefined>(undefined);

/** Undefined until it is known, and for a key that may not read. */
export const useStorage = (): Storage | undefined => useContext(StorageContext);

export function WithStorage({ children }: { children: ComponentChildren }): VNode {
	const mayRead = useMay('read');
	const { data } = useLoad(
		async (signal) => (mayRead ? call('storage/get', {}, signal) : undefined),
		[],
		() => mayRead,
	);
	return <StorageContext.Provider value={data}>{children}</StorageContext.Provider>;
}

export function StorageNotices(): VNode | null {
	const storage = useStorage();
	if (!storage) return null;
	const { archive, encryption } = storage;
	return (
		<>
			{archive.problem && (
				<Note tone="warning">
					<strong>
						{archive.isReadable
							? 'Moving to the archive has failed, and is tried again.'
							: 'This console cannot use the archive.'}
					</strong>{' '}
					{archive.problem}
				</Note>
			)}
			{encryption.problem && <Note tone="warning">{encryption.problem}</Note>}
			{encryption.rewriting && (
				<Note>
					About {percentDone(encryption.rewriting)}% of what is stored is under the new encryption
					key. Keep any previous key until this notice is gone.
					<progress aria-label="Encrypting" max={100} value={percentDone(encryption.rewriting)} />
				</Note>
			)}
		</>
	);
}
