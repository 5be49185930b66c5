// Writes to an embedded store until it is killed or refused, and prints each key once that is acknowledged.

import { silentLogger } from '../../src/base/log/logger.ts';
import { systemClock } from '../../src/base/runtime/clock.ts';
import { openEmbeddedStore } from '../../src/storage/embedded/embedded-store.ts';

const store = await openEmbeddedStore({
  directory: process.argv[2],
  clock: systemClock,
  log: silentLogger,
  compactionIntervalMs: 0,
});
try {
  for (let serial = 0; ; serial++) {
    const key = `/registry/a/${serial}`;
    await store.commit([{ key, value: Buffer.alloc(10_000), expectedRevision: 0 }]);
    console.log(key);
  }
} catch (error) {
  console.log(`${error.kind}, with ${(await store.range('/registry/')).values.length} readable`);
}
