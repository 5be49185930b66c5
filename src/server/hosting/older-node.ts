// Gives the command what the first releases of Node 22 lack. A later Node loads nothing for it.

if (!process.features.require_module) {
  const { createRequire, isBuiltin } = await import('node:module');
  const require = createRequire(import.meta.url);
  process.getBuiltinModule ??= (name: string) => (isBuiltin(name) ? require(name) : undefined);
  await (await import('./module-packages.ts')).preloadModules(import.meta.url);
}

export {};
