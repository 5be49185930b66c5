// A pod's proxy never leads to loopback, so here a path of the test's own leads to the site.

import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Client } from '../../../src/http/client/client.ts';
import { serveSite } from '../../../src/kinds/proxy/site.ts';
import { useServer } from '../../support/server.ts';
import { askForUpgrade, startBackend } from './backend.ts';

const api = useServer();

async function startSite() {
  const site = await startBackend();
  const prefix = `/site-${site.port}`;
  const upstream = { host: '127.0.0.1', port: site.port, isSecure: true, client: new Client({ skipsVerification: true }) };
  api.core.routes.addPrefix(prefix, (exchange) =>
    serveSite(exchange, api.core.flags, upstream, prefix, exchange.path.slice(prefix.length)),
  );
  return Object.assign(site, { prefix });
}

test('the method, a clean path, the query and the body go on, and credentials do not', async () => {
  const site = await startSite();
  const headers = { 'x-custom': 'kept', 'impersonate-user': 'root', 'impersonate-group': 'system:masters' };
  await api.request('DELETE', `${site.prefix}//a/../b%20c/?x=1&x=2`, { body: 'words', headers });
  expect(site.seen).toMatchObject([
    { method: 'DELETE', url: '/b%20c/?x=1&x=2', body: 'words', headers: { 'x-custom': ['kept'] } },
  ]);
  expect(site.seen[0].headers['impersonate-user']).toBeUndefined();
});

test('the root gets its slash', async () => {
  const { prefix } = await startSite();
  expect((await api.get(`${prefix}?a=1`)).headers).toMatchObject({ ':status': 301, location: `${prefix}/?a=1` });
});

test.each([
  ['/login?a=1', 'PREFIX/login?a=1'],
  ['https://127.0.0.1:PORT/in', 'PREFIX/in'],
  ['next', 'next'],
  ['//example.com/out', '//example.com/out'],
])('a redirect to %s goes to %s', async (location, expected) => {
  const site = await startSite();
  site.answer = (response) => response.writeHead(302, { location: location.replace('PORT', site.port) }).end();
  expect((await api.get(`${site.prefix}/`)).headers.location).toBe(expected.replace('PREFIX', site.prefix));
});

test.each([
  ['<A HREF=/up>é</A><img src="near.png">', '<A HREF="PREFIX/up">é</A><img src="near.png">'],
  [`<a href='/"x'>`, '<a href="PREFIX/&#34;x">'],
  [
    '<script src="/a.js">"<a href=/s>"</script><!-- <a href="/c"> -->',
    '<script src="PREFIX/a.js">"<a href=/s>"</script><!-- <a href="/c"> -->',
  ],
])('the links of %s are moved, whether it is compressed or not', async (page, expected) => {
  const site = await startSite();
  for (const [body, encoding] of [
    [page, {}],
    [gzipSync(page), { 'content-encoding': 'gzip' }],
  ]) {
    site.answer = (response) => response.writeHead(200, { 'content-type': 'text/html', ...encoding }).end(body);
    expect((await api.get(`${site.prefix}/`)).body).toBe(expected.replace('PREFIX', site.prefix));
  }
});

test.each([
  ['too long', '<a href="/x">'.repeat(400_000)],
  ['full of unclosed comments', '<!--'.repeat(900_000)],
  ['full of unclosed scripts', '<script>'.repeat(400_000)],
])('a page that is %s comes as it is', async (_name, page) => {
  const site = await startSite();
  site.answer = (response) => response.writeHead(200, { 'content-type': 'text/html' }).end(page);
  expect((await api.get(`${site.prefix}/`)).body === page).toBe(true);
});

test('upgrades pass through, and a site that is down gives 503', async () => {
  const site = await startSite();
  expect((await askForUpgrade(api, `${site.prefix}/chat`)).status).toBe(101);
  site.stop();
  expect((await api.get(`${site.prefix}/`)).body).toMatchObject({ code: 503, reason: 'ServiceUnavailable' });
});
