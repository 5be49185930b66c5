import { expect, onTestFinished, test, vi } from 'vitest';
import { startServer } from '../../../src/server/index.ts';

test('a server refuses to start under fake timers, which would stop it without a word', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  await expect(startServer()).rejects.toThrow('server.clock.advance');
});
