// JavaScript goes through babel-jest, as it does by default.
module.exports = {
  globalSetup: './set-up.cjs',
  testMatch: ['**/jest*/*.test.*'],
  testTimeout: 60_000,
  transform: {
    '\\.js$': 'babel-jest',
    '\\.ts$': ['ts-jest', { tsconfig: { strict: true, target: 'ES2022', module: 'commonjs', esModuleInterop: true } }],
  },
};
