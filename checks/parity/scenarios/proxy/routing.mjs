// The flags that change the way to extension servers and kubelets.
import { served, succeeded } from '../crd/_custom.mjs';
import { backendService, claimAddress, mock, reply, serviceHost } from '../webhook/_mock.mjs';
import { createPod, extension, kubelet, podPath, recordAvailability, registerApi, resourceList } from './_backends.mjs';
import { asSpdy, upgrade } from './_streams.mjs';

export const concurrency = 4;
export const flags = ({ pki }) => ({
  'enable-aggregator-routing': true,
  'kubelet-certificate-authority': pki.ca.cert,
  'kubelet-preferred-address-types': 'Hostname,InternalIP',
});

export default {
  async 'requests go to a ready endpoint, at its own port'(t) {
    const address = claimAddress(t, '10.244.2.1');
    const backend = await mock(t, (_request, response) => reply(response, 200, resourceList(t)), {
      address,
      hosts: [serviceHost(t)],
    });
    await backendService(t, { ports: [{ name: 'https', port: 443 }] });
    const metadata = { name: 'one', labels: { 'kubernetes.io/service-name': 'backend' } };
    const endpoints = [{ addresses: ['10.244.2.2'], conditions: { ready: false } }, { addresses: [address] }];
    const slice = { metadata, addressType: 'IPv4', ports: [{ name: 'https', port: backend.port }], endpoints };
    succeeded(await t.quietly.post(`/apis/discovery.k8s.io/v1/namespaces/${t.ns}/endpointslices`, slice));
    await registerApi(t, { caBundle: backend.caBundle });
    await recordAvailability(t, 'Passed');
    const root = `/apis/${resourceList(t).groupVersion}`;
    await served(t, root);
    for (let round = 0; round < 5; round++) await t.get(root);
  },

  async 'a service that is only a name has no endpoints to go to'(t) {
    await extension(t, { ready: false });
    await recordAvailability(t, 'FailedDiscoveryCheck');
  },

  async 'a kubelet with the right certificate is trusted'(t) {
    await kubelet(t);
    await t.get(podPath(t, '/log'));
  },

  async 'a kubelet with a certificate for another name gets nothing, unless logs are asked for without checks'(t) {
    const node = await kubelet(t, { address: '10.240.2.1' });
    await t.get(podPath(t, '/log'));
    await t.get(`/api/v1/nodes/${t.ns}/proxy/healthz`);
    t.record('exec', (await upgrade(t, 'POST', podPath(t, '/exec?command=ls&stdout=1'), asSpdy('v4.channel.k8s.io'))).status);
    await t.get(podPath(t, '/log?insecureSkipTLSVerifyBackend=true'));
    await t.get(podPath(t, '/log'));
    node.recordSeen();
  },

  async 'a kubelet is found by its host name'(t) {
    const { port } = await mock(t, (_request, response) => reply(response, 200, 'by name'), { hosts: ['DNS:localhost'] });
    const status = {
      addresses: [
        { type: 'InternalIP', address: '127.0.0.9' },
        { type: 'Hostname', address: 'localhost' },
      ],
      daemonEndpoints: { kubeletEndpoint: { Port: port } },
    };
    succeeded(await t.quietly.post('/api/v1/nodes', { metadata: { name: t.ns }, status }));
    await createPod(t, { nodeName: t.ns });
    await t.get(podPath(t, '/log'));
    await t.get(`/api/v1/nodes/${t.ns}/proxy/healthz`);
  },
};
