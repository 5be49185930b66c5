import { mkdtempSync } from 'node:fs';
import { test } from 'node:test';

test('timers are faked before the import, with the embedded store', async (t) => {
  t.mock.timers.enable();
  const { startServer } = await import('pinnace');
  const flags = { 'data-dir': mkdtempSync('data-') };
  await (await import('../cases.cjs')).keepsTime((options) => startServer({ ...options, flags }));
});
