import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Servers share no mutable state, so test files can share one loaded copy of the source.
    isolate: false,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
