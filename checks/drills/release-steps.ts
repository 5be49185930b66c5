// Takes a cluster with every kind from 1.34 up to the newest release, and back one step. Every object is written anew at each
// stop, so that it moves to that release's stored version.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { NEWEST_RELEASE, RELEASES } from '../../src/model/release/history.ts';
import { connect } from '../harness/client.mjs';
import { start } from '../harness/servers.mjs';
import { flags as sharedFlags } from '../parity/scenarios/etcd/_fleet.mjs';
import { call, fill } from './every-kind.mjs';

const FIRST = 34;
/** What the server writes by itself. */
const CHANGING = /^\.(?:status|metadata\.(?:resourceVersion|managedFields|generation|annotations\.release))\b/;

/** The paths in `before` whose values `after` lacks. A later release may add defaults. */
function lostIn(after: unknown, before: unknown, path = ''): string[] {
  if (CHANGING.test(path)) return [];
  if (typeof before !== 'object' || before === null) return after === before ? [] : [path];
  return Object.entries(before).flatMap(([key, value]) =>
    lostIn((after as Record<string, unknown>)?.[key], value, `${path}.${key}`),
  );
}

const folder = mkdtempSync(join(tmpdir(), 'pinnace-drill-'));
const originals = new Map<string, unknown>();
for (const release of [...RELEASES.filter((minor) => minor >= FIRST), NEWEST_RELEASE - 1]) {
  const flags = (scratch: never): object => ({ ...sharedFlags(scratch), 'data-dir': folder });
  const server = await start('product', { release: `1.${release}`, flags } as object);
  const client = connect(server);
  if (release === FIRST) for (const path of await fill(client)) originals.set(path, await call(client, 'GET', path, undefined));
  for (const [path, original] of originals) {
    const stored = await call(client, 'GET', path, undefined);
    stored.metadata.annotations = { ...stored.metadata.annotations, release: `${release}` };
    await client
      .request('PUT', path, { body: stored } as object)
      .then(({ status, body }: { status: number; body: { message?: string } }) =>
        // A controller of the server's own may have written in between.
        assert([200, 409].includes(status), `1.${release} refuses to rewrite ${path}: ${body.message}`),
      );
    assert.deepEqual(lostIn(await call(client, 'GET', path, undefined), original), [], `${path} lost fields in 1.${release}`);
  }
  console.log(`1.${release}: ${originals.size} samples rewritten, and whole`);
  client.close();
  await (server as unknown as { process: { stop(signal: string): Promise<void> } }).process.stop('SIGTERM');
  await (server as unknown as { stop(): Promise<void> }).stop();
}
rmSync(folder, { recursive: true });
