import type {
	ICredentialsDecrypted,
	ICredentialTestFunctions,
	INodeCredentialTestResult,
} from 'n8n-workflow';
import { messageOf } from '../../lib/model/errors';
import { connectToLook } from './clients';

/** A node names it as `testedBy`, and has it in `methods.credentialTest`. */
export async function testRedis(
	this: ICredentialTestFunctions,
	credential: ICredentialsDecrypted,
): Promise<INodeCredentialTestResult> {
	try {
		const client = await connectToLook(credential.data ?? {});
		await client.connection.check().finally(() => client.close());
		return { status: 'OK', message: 'Connected to Redis' };
	} catch (error) {
		return { status: 'Error', message: messageOf(error) };
	}
}
