// A KMS v2 provider against a mock plugin, with a real server on the same etcd and the same plugin.
import { given, within } from '../kinds/_objects.mjs';
import { recordStored } from './_files.mjs';
import { envelope, untilReadyz, withKms } from './_kms.mjs';

const { fleet, flags, prepare } = withKms({ name: 'vault', resources: ['secrets'], keyId: 'key-1' });

export { flags, prepare };
export const store = 'etcd';

const secret = (name) => ({ metadata: { name }, stringData: { word: 'open sesame' } });
const data = { pick: (body) => body.data };

export default {
  async 'a Secret comes back as it was written, and is sealed in etcd'(t) {
    await t.post(within(t, 'secrets'), secret('one'));
    await t.get(within(t, 'secrets/one'));
    await recordStored(t, 'secrets', 'open sesame');
    t.record('its envelope', await envelope(t, 'secrets', 'one'));
  },

  async 'a real server reads what was written'(t) {
    const { status, body } = await fleet.real.request('GET', await given(t, within(t, 'secrets'), secret('one')));
    t.record('the real server gives', [status, body.data]);
  },

  async 'what a real server wrote can be read and changed'(t) {
    await fleet.real.request('POST', within(t, 'secrets'), { body: secret('one') });
    await t.get(within(t, 'secrets/one'), data);
    await t.patch(within(t, 'secrets/one'), 'merge', { stringData: { more: 'words' } }, data);
    t.record('the real server gives', (await fleet.real.request('GET', within(t, 'secrets/one'))).body.data);
  },

  async 'the plugin is not called for each write'(t) {
    const before = fleet.plugin.calls.Encrypt;
    for (let index = 0; index < 10; index++) await given(t, within(t, 'secrets'), secret(`secret-${index}`));
    t.record('calls of Encrypt', fleet.plugin.calls.Encrypt - before);
  },

  async '/readyz follows the health of the plugin, while /livez and writes go on'(t) {
    await t.get('/readyz/kms-providers');
    fleet.plugin.health = 'the key store is away';
    t.defer(() => (fleet.plugin.health = 'ok'));
    await untilReadyz(t, 500);
    for (const path of ['/readyz/kms-providers', '/readyz?exclude=kms-providers', '/healthz', '/livez'])
      t.record(path, (await t.quietly.get(path)).status);
    await t.post(within(t, 'secrets'), secret('one'), data);
    fleet.plugin.health = 'ok';
    await untilReadyz(t, 200);
  },
};
