// What must hold under every runner. Each case gets `startServer` as that runner has loaded it.
const assert = require('node:assert/strict');
const { readFileSync } = require('node:fs');
const { CONFIG_MAPS, call, open } = require('./client.cjs');
const { SNAPSHOT, TOKEN } = require('./saving.cjs');

async function using(starting, use) {
  const server = await starting;
  await use(server).finally(() => server.stop());
}

/** `realm` has the test's own Error, Date and Object. */
const fitsItsCaller = (startServer, realm) => {
  async function label({ resource, object }) {
    if (resource !== 'secrets') return;
    assert.ok(object.metadata instanceof realm.Object);
    await null;
    if (object.metadata.name === 'bad') throw new realm.Error('not that name');
    object.metadata.labels = { seen: 'yes' };
  }
  return using(startServer({ admission: { mutate: [label] } }), async (server) => {
    const create = (name) => call(server, 'POST', '/api/v1/namespaces/default/secrets', { body: { metadata: { name } } });
    assert.match((await create('good')).text, /"labels":\{"seen":"yes"\}/);
    assert.match((await create('bad')).text, /plugin \\"label\\" denied the request: not that name"/);
    assert.ok(server.clock.now() instanceof realm.Date);
    assert.ok(server.as('ali').kubeconfig.users[0] instanceof realm.Object);
    assert.throws(() => server.faults.error({ verb: 'fly' }), realm.Error);
    await assert.rejects(startServer({ crd: 'config' }), realm.Error);
    await using(startServer({ snapshot: await server.snapshot() }), async (second) => {
      assert.equal((await call(second, 'GET', '/api/v1/namespaces/default/secrets/good')).status, 200);
    });
  });
};

/** A 403 shows that the token of the other process was believed. */
const opensSavedSnapshot = (startServer) =>
  using(startServer({ snapshot: SNAPSHOT }), async (server) => {
    assert.match((await call(server, 'GET', `${CONFIG_MAPS}/settings`)).text, /"colour":"green"/);
    assert.equal((await call(server, 'GET', CONFIG_MAPS, { token: readFileSync(TOKEN, 'utf8') })).status, 403);
  });

/** Each step waits for one of the server's timers. The fakes are to stand at the year 1970. `fake` is called after the start. */
const keepsTime = (startServer, fake = () => {}) =>
  using(startServer({ crds: `${__dirname}/config` }), async (server) => {
    fake();
    assert.ok(Date.now() < 1e9, 'the timers are faked');
    const watch = await open(server, 'GET', `${CONFIG_MAPS}?watch=true&timeoutSeconds=1`);
    server.faults.delay({ verb: 'create', milliseconds: 20 });
    const { text } = await call(server, 'POST', CONFIG_MAPS, { body: { metadata: { name: 'timely' } } });
    assert.match(text, /"creationTimestamp":"2/);
    assert.match((await watch.toArray()).join(''), /"name":"timely"/);
    assert.equal((await call(server, 'GET', '/openapi/v3/apis/apps/v1')).status, 200);
    await server.clock.advance(60_000);
    await server.snapshot();
  });

module.exports = { fitsItsCaller, opensSavedSnapshot, keepsTime };
