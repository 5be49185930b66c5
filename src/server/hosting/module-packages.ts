// The bundles are CommonJS, and Node 22 cannot `require` an ES module before 22.12.

/** The dependencies that have no CommonJS build. */
const MODULE_PACKAGES = ['jose', '@noble/ciphers/salsa.js'];

/** Imports each, and leaves it where `require` looks first. */
export async function preloadModules(from: string): Promise<void> {
  // At the top, this import would slow every start of the command.
  const { createRequire, Module } = await import('node:module');
  const require = createRequire(from);
  for (const name of MODULE_PACKAGES) {
    const path = require.resolve(name);
    require.cache[path] ??= Object.assign(new Module(path), { exports: await import(name), loaded: true });
  }
}
