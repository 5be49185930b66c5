// Loads a CommonJS package of one file so that it has the real timers. LMDB would wait for a faked one before each commit.
import { readFileSync } from 'node:fs';
import { createRequire, Module } from 'node:module';
import { dirname } from 'node:path';
import { compileFunction } from 'node:vm';
import { clearImmediate, queueMicrotask, setImmediate, setTimeout } from './real-time.ts';

export function requirePackage(name: string): unknown {
  const filename = createRequire(import.meta.url).resolve(name);
  const require = createRequire(filename);
  // An addon serves one copy of its package, so the process shares this one.
  if (require.cache[filename]) return require(filename);
  const module = new Module(filename);
  const scope = {
    ...{ module, exports: module.exports, require, __filename: filename, __dirname: dirname(filename) },
    ...{ setTimeout, setImmediate, clearImmediate, queueMicrotask },
  };
  compileFunction(readFileSync(filename, 'utf8'), Object.keys(scope), { filename })(...Object.values(scope));
  require.cache[filename] = Object.assign(module, { loaded: true });
  return module.exports;
}
