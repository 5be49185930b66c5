// Callers with a wrong token, or with none, try every method on every resource. Requests that are refused must not
// make new series at the caller's choice: /metrics may grow by 256 KiB at most.
// The reference: holds, with 110 KiB.
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { drive } from '../../bench/load.mjs';
import { tally } from '../drill.mjs';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'];
const MAX_GROWTH_KIB = 256;

async function everyPath(drill) {
  const { groups } = await drill.call('GET', '/apis');
  const paths = [];
  for (const root of [
    '/api/v1',
    ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => `/apis/${groupVersion}`)),
  ]) {
    for (const { name } of (await drill.call('GET', root)).resources) {
      const [resource, subresource] = name.split('/');
      const tails = subresource
        ? [`${resource}/any/${subresource}`]
        : [resource, `${resource}/any`, `namespaces/any/${resource}`];
      paths.push(...tails.map((tail) => `${root}/${tail}`));
    }
  }
  return paths;
}

/** Resolves to the status. This is HTTP/1.1, because the reference ends an HTTP/2 connection when it refuses a stranger. */
function send(agent, url, method, headers) {
  return new Promise((resolve, reject) => {
    const request = https.request(url, { agent, method, headers }, (response) =>
      response.resume().on('end', () => resolve(response.statusCode)),
    );
    request.on('error', reject).end();
  });
}

export default async function metricsGrowth(drill) {
  const { server } = drill;
  const requests = (await everyPath(drill)).flatMap((path) =>
    METHODS.flatMap((method) => [
      [method, path],
      [method, `${path}?dryRun=All`],
    ]),
  );
  const size = async () => Math.round((await drill.call('GET', '/metrics')).length / 1024);
  const before = await size();
  const statuses = [];
  const agent = new https.Agent({ keepAlive: true, ca: readFileSync(server.pki.ca.cert) });
  drill.own({ close: () => agent.destroy() });
  for (const headers of [{ authorization: 'Bearer no-such-token' }, {}]) {
    await drive({ clients: 8, count: requests.length, seconds: 30 }, async (index) => {
      const [method, path] = requests[index];
      statuses.push(await send(agent, server.url + path, method, headers));
    });
  }
  const after = await size();
  drill.expect(
    statuses.every((status) => status >= 400),
    'not every request was refused',
  );
  drill.expect(after - before <= MAX_GROWTH_KIB, `/metrics grew by ${after - before} KiB`);
  return `/metrics went from ${before} to ${after} KiB after ${tally(statuses)}`;
}
