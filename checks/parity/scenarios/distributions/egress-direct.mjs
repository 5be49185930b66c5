// --egress-selector-config-file with only Direct connections changes nothing.
import { kubelet, podPath } from '../proxy/_backends.mjs';
import { callWebhook, egress } from './_egress.mjs';

export { prepare } from './_egress.mjs';
export const flags = ({ dir }) => egress(dir, { cluster: 'Direct', controlplane: 'Direct', etcd: 'Direct' });

export default {
  'a webhook behind a Service is called directly': (t) => callWebhook(t, 'Service'),

  async 'a log comes straight from the kubelet'(t) {
    const node = await kubelet(t);
    await t.get(podPath(t, '/log'));
    node.recordSeen();
  },
};
