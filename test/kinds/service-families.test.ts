import { expect, test } from 'vitest';
import { causes, ownServer } from '../support/server.ts';

test('an update that makes a Service headless and dual-stack at once is refused for both', async () => {
  const api = await ownServer({ flags: { 'service-cluster-ip-range': '10.96.0.0/12,fd00:96::/112' } });
  const services = `/api/v1/namespaces/${await api.namespace()}/services`;
  await api.post(services, { metadata: { name: 'a' }, spec: { ports: [{ port: 1 }] } });
  const reply = await api.patch(`${services}/a`, 'merge', { spec: { clusterIP: 'None', ipFamilyPolicy: 'RequireDualStack' } });
  expect(causes(reply)).toEqual(['spec.clusterIPs: FieldValueInvalid', 'spec.clusterIPs[0]: FieldValueInvalid']);
});
