import { test, vi } from 'vitest';
import { keepsTime } from '../cases.cjs';

test('timers are faked before the import', async () => {
  vi.useFakeTimers({ now: 0 });
  await keepsTime((await import('pinnace')).startServer);
});
