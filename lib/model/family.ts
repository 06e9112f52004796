// The console loads this too, so it uses no schema.
import { isRecord } from './json';

/** A `Resource`, or an export's unchecked one. */
type Member = { id?: unknown; status?: unknown; children?: unknown };

/** A follow-up has `children` too, but they are its parent's. */
export const isParent = ({ id, children }: Member): boolean =>
	isRecord(children) && children.parentId === id;

export const waitsForChildren = (resource: Member): boolean =>
	resource.status === 'inProgress' && isParent(resource);
