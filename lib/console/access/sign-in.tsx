import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { call } from '../api';
import { keepSession, sessionLapsed } from '../session';
import { Button } from '../ui/button';
import { TextField } from '../ui/fields';
import { Note, ProblemNote } from '../ui/states';
import { Brand } from '../ui/text';
import { useAction } from '../use-load';

export function SignIn(): VNode {
	const [password, setPassword] = useState('');
	const action = useAction();
	useEffect(() => {
		document.title = 'Sign in · Resource Queue';
		document.querySelector('input')?.focus();
	}, []);

	function signIn(event: Event): void {
		event.preventDefault();
		action.run(async () => keepSession((await call('session/start', { password })).token));
	}
	return (
		<main class="sign-in">
			<Brand />
			<form class="card stack" onSubmit={signIn}>
				<h1>Sign in</h1>
				{sessionLapsed() && !action.problem && (
					<Note>Your session has ended. Sign in to go on where you were.</Note>
				)}
				<TextField
					required
					type="password"
					autocomplete="current-password"
					label="Password or access key"
					hint="Use the admin password that the console was set up with, or a key that the admin gave you."
					value={password}
					onChange={setPassword}
				/>
				<ProblemNote problem={action.problem} />
				<Button submit kind="primary" busy={action.busy}>
					Sign in
				</Button>
			</form>
		</main>
	);
}
