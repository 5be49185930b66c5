// Reaches each part of a server that is loaded late, lies beside the code, or comes from another package.
const assert = require('node:assert/strict');
const { mkdtempSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { CONFIG_MAPS, call, open } = require('./client.cjs');

const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets';
const WEB_SOCKET = {
  connection: 'Upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': Buffer.alloc(16).toString('base64'),
};

/** The flags whose files bring in LMDB, the ciphers, the CSV reader, audit and OpenTelemetry. */
function flagsIn(folder) {
  function file(name, contents) {
    writeFileSync(join(folder, name), typeof contents === 'string' ? contents : JSON.stringify(contents));
    return join(folder, name);
  }
  const secretbox = { keys: [{ name: 'one', secret: Buffer.alloc(32, 7).toString('base64') }] };
  return {
    'data-dir': join(folder, 'data'),
    'encryption-provider-config': file('encryption.json', {
      apiVersion: 'apiserver.config.k8s.io/v1',
      kind: 'EncryptionConfiguration',
      resources: [{ resources: ['configmaps'], providers: [{ secretbox }] }],
    }),
    'token-auth-file': file('tokens.csv', 'sesame,ali,1,"system:masters"\n'),
    'audit-policy-file': file('audit.json', { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [{ level: 'Metadata' }] }),
    'audit-log-path': join(folder, 'audit.log'),
    // Nothing is sampled, so nothing is sent.
    'tracing-config-file': file('tracing.json', { apiVersion: 'apiserver.config.k8s.io/v1beta1', kind: 'TracingConfiguration' }),
  };
}

async function visit(server) {
  async function expectReply(status, pattern, method, path, options) {
    const reply = await call(server, method, path, options);
    assert.equal(reply.status, status, `${method} ${path}: ${reply.text.slice(0, 300)}`);
    assert.match(reply.text, pattern);
    return reply.text;
  }
  await expectReply(200, /"colour":"green"/, 'GET', `${CONFIG_MAPS}/settings`, { token: 'sesame' });
  await expectReply(200, /"description":"ConfigMap holds/, 'GET', '/openapi/v3/api/v1');
  await expectReply(200, /com\.example\.v1\.Widget/, 'GET', '/openapi/v2');
  await expectReply(200, /apiserver_request_total/, 'GET', '/metrics');
  const widget = (colour) => ({ body: { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'a' }, colour } });
  await expectReply(422, /not green/, 'POST', WIDGETS, widget('red'));
  const headers = { 'content-type': 'application/apply-patch+yaml' };
  await expectReply(201, /"manager":"tour"/, 'PATCH', `${WIDGETS}/a?fieldManager=tour`, { ...widget('green'), headers });
  const granted = await expectReply(201, /"token"/, 'POST', '/api/v1/namespaces/default/serviceaccounts/default/token', {
    body: { spec: {} },
  });
  await expectReply(403, /system:serviceaccount:default:default/, 'GET', CONFIG_MAPS, {
    token: JSON.parse(granted).status.token,
  });
  const { statusCode, upgraded } = await open(server, 'GET', `${CONFIG_MAPS}?watch=true`, { headers: WEB_SOCKET });
  assert.equal(statusCode, 101);
  upgraded.destroy();
}

async function tour(startServer) {
  const folder = mkdtempSync(join(__dirname, 'tour-'));
  const server = await startServer({ manifests: join(__dirname, 'config'), flags: flagsIn(folder), nodes: 1 });
  try {
    await visit(server);
    const pod = { metadata: { name: 'a' }, spec: { containers: [{ name: 'a', image: 'a' }] } };
    await call(server, 'POST', '/api/v1/namespaces/default/pods', { body: pod });
    await server.settled();
    assert.match((await call(server, 'GET', '/api/v1/namespaces/default/pods/a')).text, /"phase":"Running"/);
  } finally {
    await server.stop();
  }
  assert.match(readFileSync(join(folder, 'audit.log'), 'utf8'), /"username":"ali"/);
}

module.exports = { flagsIn, visit, tour };
