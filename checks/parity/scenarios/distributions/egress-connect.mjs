// Traffic into the cluster goes through an HTTP CONNECT proxy on a Unix socket, as with Konnectivity. Other traffic does not.
import { application, extension, kubelet, podPath } from '../proxy/_backends.mjs';
import { asSpdy, recordConversation, upgrade } from '../proxy/_streams.mjs';
import { callWebhook, egress, route } from './_egress.mjs';

export { prepare } from './_egress.mjs';
export const flags = ({ dir }) => egress(dir, { cluster: 'HTTPConnect' });

export default {
  'a webhook behind a Service is called through the proxy': (t) => callWebhook(t, 'Service'),
  'a webhook with a URL is called directly': (t) => callWebhook(t, 'URL'),

  async 'a log comes through the proxy, with the kubelet client certificate'(t) {
    const node = await kubelet(t);
    const way = route(t, node.port);
    await t.get(podPath(t, '/log?tailLines=3'));
    way.record();
    node.recordSeen();
  },

  async 'when the proxy refuses, the kubelet is not dialled directly'(t) {
    const node = await kubelet(t);
    const way = route(t, node.port, { isOpen: false });
    await t.get(podPath(t, '/log'));
    way.record();
    node.recordSeen();
  },

  async 'exec is upgraded through the proxy'(t) {
    const node = await kubelet(t);
    const way = route(t, node.port);
    await recordConversation(
      t,
      await upgrade(t, 'POST', podPath(t, '/exec?command=cat&stdin=1&stdout=1'), asSpdy('v4.channel.k8s.io')),
    );
    way.record();
  },

  async 'the proxy subresource of a pod goes through it'(t) {
    const app = await application(t, '192.0.2.61');
    const way = route(t, app.port, { host: '192.0.2.61' });
    await t.get(podPath(t, '/proxy/hello'));
    way.record();
    app.recordSeen();
  },

  async 'an extension server is reached through it'(t) {
    const backend = await extension(t, { ready: false });
    const way = route(t, backend.port);
    await t.eventually('the extension is served', async () => (await t.quietly.get(backend.root)).status === 200, 60_000);
    await t.get(backend.gauges);
    way.record();
  },
};
