// Nothing here is dialled: an endpoint may not be on loopback.
import { expect, test } from 'vitest';
import { serviceAddress } from '../../../src/kinds/proxy/service-address.ts';
import { ownServer } from '../../support/server.ts';

test.each([
  [false, { host: '10.96.0.9', port: 443 }],
  [true, { host: '192.0.2.11', port: 8443 }],
])('with --enable-aggregator-routing=%s a Service is at %j', async (isRouting, address) => {
  const api = await ownServer({ flags: { 'enable-aggregator-routing': isRouting } });
  const spec = { clusterIP: '10.96.0.9', ports: [{ name: 'https', port: 443 }] };
  await api.post('/api/v1/namespaces/default/services', { metadata: { name: 'backend' }, spec });
  await api.post('/apis/discovery.k8s.io/v1/namespaces/default/endpointslices', {
    metadata: { name: 'one', labels: { 'kubernetes.io/service-name': 'backend' } },
    addressType: 'IPv4',
    ports: [
      { name: 'metrics', port: 9090 },
      { name: 'https', port: 8443 },
    ],
    endpoints: [{ addresses: ['192.0.2.10'], conditions: { ready: false } }, { addresses: ['192.0.2.11'] }],
  });
  expect(serviceAddress(api.core, 'default', 'backend', 443)).toEqual(address);
  expect(() => serviceAddress(api.core, 'default', 'backend', 80)).toThrow('no service port 80');
});
