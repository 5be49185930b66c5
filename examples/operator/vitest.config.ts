import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { expect: { poll: { interval: 10, timeout: 10_000 } }, testTimeout: 30_000, hookTimeout: 30_000 },
});
