// Shows that the embedded store's file stops growing: two million renewals, with default settings.
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { silentLogger } from '../../src/base/log/logger.ts';
import { systemClock } from '../../src/base/runtime/clock.ts';
import { openEmbeddedStore } from '../../src/storage/embedded/embedded-store.ts';

const LEASES = 250;
const RENEWALS_PER_REPORT = 200_000;
const REPORTS = 10;
/** The size of a node's stored Lease. */
const LEASE = Buffer.alloc(550);

const directory = mkdtempSync(join(tmpdir(), 'pinnace-drill-'));
const store = await openEmbeddedStore({ directory, clock: systemClock, log: silentLogger, compactionIntervalMs: 5 * 60_000 });
const leases = Array.from({ length: LEASES }, (_, node) => ({
  key: `/registry/leases/kube-node-lease/node-${node}`,
  revision: 0,
}));

async function renew(lease: { key: string; revision: number }, times: number): Promise<void> {
  for (let count = 0; count < times; count++) {
    const result = await store.commit([{ key: lease.key, value: LEASE, expectedRevision: lease.revision }]);
    if (result.outcome !== 'committed') throw new Error(`${lease.key} conflicted`);
    lease.revision = result.revision;
  }
}

const mebibytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)} MiB`;
const sizes: number[] = [];
for (let report = 1; report <= REPORTS; report++) {
  await Promise.all(leases.map((lease) => renew(lease, RENEWALS_PER_REPORT / LEASES)));
  const { size } = statSync(join(directory, 'store.mdb'));
  sizes.push(size);
  console.log(
    `${report * RENEWALS_PER_REPORT} renewals: file ${mebibytes(size)}, resident ${mebibytes(process.memoryUsage.rss())}`,
  );
}
await store.close();
rmSync(directory, { recursive: true });
if (Math.max(...sizes) > 1.1 * Math.max(...sizes.slice(0, REPORTS / 2)))
  throw new Error('The file was still growing in the second half');
