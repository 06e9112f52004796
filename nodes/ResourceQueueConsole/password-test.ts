import type { ICredentialsDecrypted, INodeCredentialTestResult } from 'n8n-workflow';

export async function testPassword({
	data,
}: ICredentialsDecrypted): Promise<INodeCredentialTestResult> {
	return String(data?.password ?? '').trim() === ''
		? { status: 'Error', message: 'Enter a password. Without one the console serves nothing.' }
		: { status: 'OK', message: 'The password is set' };
}
