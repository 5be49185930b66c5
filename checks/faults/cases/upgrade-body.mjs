// A caller with no credentials asks to upgrade a connection and declares a body, which then does not come or stops
// short. The server may answer or hang up, but must live and go on serving. Node 26 hands such requests over differently
// from earlier releases, so run this with that Node first on PATH too.
// The reference: holds.
import { setTimeout as sleep } from 'node:timers/promises';
import { tally } from '../drill.mjs';
import { rawUpgrade } from '../http1.mjs';
import { isReady } from '../mishaps.mjs';

const BODIES = [
  { framing: 'Content-Length: 0' },
  { framing: 'Content-Length: 5' },
  { framing: 'Content-Length: 5', rest: 'ab' },
  { framing: 'Transfer-Encoding: chunked' },
  { framing: 'Transfer-Encoding: chunked', rest: '5\r\nab' },
  { framing: 'Transfer-Encoding: chunked', rest: 'not a size\r\n' },
];

export default async function upgradeBody(drill) {
  const { server } = drill;
  const outcomes = [];
  for (const path of ['/version', '/api/v1/pods']) {
    for (const body of BODIES) {
      const status = await rawUpgrade(drill, {}, { path, ...body });
      await sleep(500);
      const hasLived = drill.expect(
        server.process.isRunning(),
        `the server died after an upgrade of ${path} with ${JSON.stringify(body)}`,
      );
      outcomes.push(hasLived ? status : 'died');
      if (!hasLived) await server.boot();
    }
  }
  drill.expect(await isReady(server), 'the server is no longer ready');
  return `${tally(outcomes)} (Node ${process.versions.node})`;
}
