export default { test: { include: ['vitest/*.test.mjs'], globalSetup: 'vitest/set-up.mjs', testTimeout: 60_000 } };
