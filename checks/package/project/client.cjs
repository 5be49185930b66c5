// A client that needs no timer, and no package.
const { request } = require('node:https');

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';

/** Resolves to the open reply. With a `token`, it shows no certificate. */
function open(server, method, path, { body, token, headers } = {}) {
  const identity = token ? { ca: server.tls.ca } : server.tls;
  const all = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }), ...headers };
  return new Promise((resolve, reject) => {
    const outgoing = request(server.url + path, { method, headers: all, agent: false, ...identity }, resolve);
    outgoing.on('upgrade', (reply, socket) => resolve(Object.assign(reply, { upgraded: socket })));
    outgoing.on('error', reject).end(body && JSON.stringify(body));
  });
}

async function call(server, method, path, options) {
  const reply = await open(server, method, path, options);
  return { status: reply.statusCode, text: Buffer.concat(await reply.toArray()).toString() };
}

module.exports = { CONFIG_MAPS, open, call };
