import { test } from 'node:test';

test('timers are faked before the import', async (t) => {
  t.mock.timers.enable();
  const { startServer } = await import('pinnace');
  await (await import('../cases.cjs')).keepsTime(startServer);
  await (await import('../tour.cjs')).tour(startServer);
});
