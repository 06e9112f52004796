import type { ApiFailure, ImportQuery, Input, Output, RouteName } from '../api/contract';
import { Problem } from './problem';
import { currentToken, forgetSession } from './session';

const shell = document.getElementById('app')?.dataset ?? {};

/** The address of n8n's editor, when the server knows it. */
export const instanceUrl = shell.instanceUrl || undefined;

async function post(path: string, body: Blob, signal?: AbortSignal): Promise<Response> {
	const token = currentToken();
	const headers = token ? { authorization: `Bearer ${token}` } : undefined;
	const request = { method: 'POST', headers, body, signal };
	const response = await fetch(`${shell.api}/${path}`, request).catch(() => {
		throw unreachable();
	});
	if (response.ok) return response;

	const { error } = (await response.json().catch(() => ({}))) as Partial<ApiFailure>;
	if (!error?.problem) throw unreachable(response.status);
	if (response.status === 401 && token && token === currentToken()) forgetSession(true);
	throw new Problem(error.problem, error.fix, error.code);
}

function unreachable(status?: number): Problem {
	return new Problem(
		`The console's server is not answering${status ? ` (status ${status})` : ''}`,
		'Check your connection, and that the workflow or command that serves the console is running.',
		'unreachable',
	);
}

const asJson = (input: unknown): Blob =>
	new Blob([JSON.stringify(input)], { type: 'application/json' });

export async function call<Name extends RouteName>(
	name: Name,
	input: Input<Name>,
	signal?: AbortSignal,
): Promise<Output<Name>> {
	return (await post(name, asJson(input), signal)).json() as Promise<Output<Name>>;
}

export async function upload<Name extends 'import/preview' | 'import/add'>(
	name: Name,
	input: Input<Name> & ImportQuery,
	content: Blob | string,
	signal?: AbortSignal,
): Promise<Output<Name>> {
	const query = new URLSearchParams();
	for (const [key, values] of Object.entries(input)) {
		for (const value of [values ?? []].flat()) query.append(key, String(value));
	}
	const body = new Blob([content], { type: 'application/octet-stream' });
	return (await post(`${name}?${query.toString()}`, body, signal)).json() as Promise<Output<Name>>;
}

type FileRoute = 'resources/file' | 'resources/export' | 'reviews/file';

export async function fetchFile<Name extends FileRoute>(
	name: Name,
	input: Input<Name>,
	signal?: AbortSignal,
): Promise<Blob> {
	return (await post(name, asJson(input), signal)).blob();
}

export async function download<Name extends FileRoute>(
	name: Name,
	input: Input<Name>,
	fileName: string,
): Promise<void> {
	saveFile(await fetchFile(name, input), fileName);
}

export function saveFile(content: Blob | string, fileName: string): void {
	const link = document.createElement('a');
	link.href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
	link.download = fileName;
	link.click();
	setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
