import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { html, raw } from 'hono/html';
import type { Host } from './route';

interface Bundle {
	script: string;
	style: string;
	policy: string;
}

let bundle: Bundle | undefined;

async function loadBundle(): Promise<Bundle> {
	const [script, style] = await Promise.all(
		['console.js', 'console.css'].map((name) =>
			readFile(join(__dirname, '..', 'console', name), 'utf8'),
		),
	);
	const policy = [
		"default-src 'none'",
		`script-src 'sha256-${createHash('sha256').update(script).digest('base64')}'`,
		"style-src 'unsafe-inline'",
		'img-src data: blob:',
		'font-src data:',
		// Inside n8n's sandbox the page has no origin, and not every browser matches 'self' there.
		'connect-src http: https:',
		"base-uri 'none'",
		"form-action 'none'",
		"frame-ancestors 'none'",
	].join('; ');
	return { script, style, policy };
}

/** The page holds no data: it asks for that once someone has signed in. */
export async function servePage(request: Request, host: Host): Promise<Response> {
	const { script, style, policy } = (bundle ??= await loadBundle());
	// Relative, so that it holds under any host name and behind any proxy.
	const lastSegment = new URL(request.url).pathname.split('/').at(-1);
	const api = lastSegment ? `./${lastSegment}/api` : './api';
	// prettier-ignore
	const page = await html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Resource Queue</title>
<link rel="icon" href="data:,">
<style>${raw(style)}</style>
</head>
<body>
<div id="app" data-api="${api}" data-instance-url="${host.instanceUrl ?? ''}"></div>
<noscript>The console needs JavaScript.</noscript>
<script>${raw(script)}</script>
</body>
</html>`;
	return new Response(page.toString(), {
		headers: { 'Content-Type': 'text/html; charset=utf-8', 'Content-Security-Policy': policy },
	});
}
