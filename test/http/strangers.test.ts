// A caller with no identity costs nothing that lasts.
import { once } from 'node:events';
import https from 'node:https';
import { expect, onTestFinished, test } from 'vitest';
import { ca, ownServer, useServer } from '../support/server.ts';

const api = useServer();

test.each([
  ['an anonymous caller', {}, 200],
  ['a caller with a wrong token', { token: 'wrong' }, 401],
  ['a caller in system:unauthenticated', { user: 'nobody', groups: ['system:unauthenticated'] }, 200],
])('%s gets the replies that it has asked for, and is told to go', async (_, identity, status) => {
  const client = api.as(identity);
  const told = once(client.session, 'goaway');
  const replies = await Promise.all([client.get('/version'), client.get('/version')]);
  expect(replies.map((reply) => reply.status)).toEqual([status, status]);
  expect((await told)[0]).toBe(0);
});

test('with no anonymous access, a caller with no credential is told to go', async () => {
  const client = (await ownServer({ flags: { 'anonymous-auth': false } })).as({});
  const told = once(client.session, 'goaway');
  expect((await client.get('/version')).status).toBe(401);
  await told;
});

test.each([
  ['a known user who is refused', {}, { user: 'dana' }],
  ['an anonymous caller of 1.28', { 'emulated-version': ['1.28'] }, {}],
])('%s keeps the connection', async (_, flags, identity) => {
  const client = (await ownServer({ flags })).as(identity);
  const { session } = client;
  for (const _turn of [1, 2]) expect((await client.get('/api/v1/pods')).status).toBe(403);
  expect(session.closed).toBe(false);
});

test('refused requests make no series of their own, and are counted', async () => {
  const server = await ownServer();
  const agent = new https.Agent({ keepAlive: true, ca: ca.cert });
  onTestFinished(() => agent.destroy());
  const series = async () => (await server.get('/metrics')).body.match(/^apiserver_(request|long|response)\S*/gm);
  await series();
  const before = await series();
  for (const path of ['pods', 'pods?watch=1', 'namespaces/a/secrets/b', 'nodes/a/proxy/', 'services?dryRun=All']) {
    for (const [method, headers] of [['GET'], ['PUT'], ['DELETE', { authorization: 'Bearer wrong' }]]) {
      const [reply] = await once(https.request(`${server.url}/api/v1/${path}`, { agent, method, headers }).end(), 'response');
      expect([401, 403]).toContain(reply.resume().statusCode);
    }
  }
  expect(await series()).toEqual(before);
  const { body } = await server.get('/metrics');
  expect(body).toContain('authentication_attempts{result="error"} 5\n');
  expect(body).toContain('authorization_attempts_total{result="no-opinion"} 10\n');
});
