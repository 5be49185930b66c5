const assert = require('node:assert/strict');
const { once } = require('node:events');
const { test } = require('node:test');
const { Worker } = require('node:worker_threads');
const { startServer } = require('pinnace');
const { fitsItsCaller, keepsTime } = require('../cases.cjs');
const { save } = require('../saving.cjs');
const { tour } = require('../tour.cjs');

test('every part loads', () => tour(startServer));
test('plugins and snapshots work', () => fitsItsCaller(startServer, globalThis));
test('import gives the same library', async () => assert.equal((await import('pinnace')).startServer, startServer));

test('workers open a saved snapshot, and end by themselves', async () => {
  await save(startServer);
  const exits = [1, 2].map(() => once(new Worker(`${__dirname}/worker.mjs`), 'exit'));
  assert.deepEqual(await Promise.all(exits), [[0], [0]]);
});

test('timers are faked after the start', (t) => keepsTime(startServer, () => t.mock.timers.enable()));
