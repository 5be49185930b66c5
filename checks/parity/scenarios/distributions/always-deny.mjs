// AlwaysDeny refuses even the server's own first writes, so it runs on a second server beside one that has set the cluster up.
import { observe } from '../../observe.mjs';
import { given, within } from '../kinds/_objects.mjs';
import { admission, beside } from './_setup.mjs';

export const store = 'etcd';

let denying;
export async function prepare(t) {
  denying = await beside(t, t.server.target, ({ dir }) => admission(dir, { AlwaysDeny: null }));
}

const ask = async (t, method, path, body) =>
  t.record(`${method} ${path}`, observe(await denying.request(method, path, { body })));
const object = { metadata: { name: 'one' } };

export default {
  async 'every kind of write is refused, even to an administrator'(t) {
    const path = await given(t, within(t, 'configmaps'), object);
    await ask(t, 'POST', within(t, 'secrets'), object);
    await ask(t, 'POST', '/api/v1/nodes?dryRun=All', object);
    await ask(t, 'PUT', path, { ...object, data: { a: '1' } });
    await ask(t, 'DELETE', path);
  },

  async 'a read is served'(t) {
    await ask(t, 'GET', await given(t, within(t, 'configmaps'), object));
  },
};
