// What each runner's global set-up does.
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { call } = require('./client.cjs');

/** Runs go on side by side, and each has a name. */
const SNAPSHOT = join(__dirname, 'saved', `${process.env.RUN}.snapshot`);
const TOKEN = `${SNAPSHOT}.token`;

async function save(startServer) {
  const server = await startServer({ manifests: join(__dirname, 'config') });
  await (await server.snapshot()).save(SNAPSHOT);
  const { text } = await call(server, 'POST', '/api/v1/namespaces/default/serviceaccounts/default/token', { body: { spec: {} } });
  writeFileSync(TOKEN, JSON.parse(text).status.token);
  await server.stop();
}

module.exports = { SNAPSHOT, TOKEN, save };
