import { onTestFinished } from 'vitest';
import { startServer } from '../../../src/server/index.ts';
import { connect } from '../../support/client.ts';

export { widgets } from '../../features/controllers/cluster.ts';

export { CONFIG_MAPS } from '../../support/paths.ts';

export const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets';

export const named = (name, more = {}) => ({ metadata: { name }, ...more });
export const widget = (name, more = {}) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name }, ...more });
export const configMap = (name, more = {}) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, ...more });

export function clientFor(server, { tls } = server) {
  const client = connect(server.url, tls.ca, tls);
  onTestFinished(() => client.session.destroy());
  return client;
}

/** A server for one test, and its administrator's client. */
export async function serve(options) {
  const server = await startServer(options);
  onTestFinished(() => server.stop());
  return { server, api: clientFor(server) };
}
