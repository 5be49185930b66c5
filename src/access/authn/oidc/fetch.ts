import { call } from '../../../http/client/call.ts';
import { Client, type ClientSettings } from '../../../http/client/client.ts';

const TIMEOUT_MS = 30_000;

/** Gets what an issuer points to. As on the real server, it may point to plain HTTP. */
export async function fetchText(way: ClientSettings, address: string, accessToken?: string): Promise<string> {
  const url = new URL(address);
  if (!/^https?:$/.test(url.protocol)) throw new Error(`${url} is not an http or https URL`);
  const client = new Client(way);
  const target = { url, authorization: () => accessToken && `Bearer ${accessToken}` };
  const { status, body } = await call(client, target, { signal: AbortSignal.timeout(TIMEOUT_MS) }).finally(() => client.close());
  if (status !== 200) throw new Error(`${url.origin}${url.pathname} answered with the status ${status}`);
  return body.toString();
}
