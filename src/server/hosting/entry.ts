// What `import` and `require` of the package load. Jest and Vitest's vm pools run it in a sandbox, which has an Error and a
// Promise of its own, a slow global object and often no `import()`. So the server is loaded beside Node's own modules.
import * as nodeModule from 'node:module';
import { fileURLToPath } from 'node:url';
import { runInThisContext } from 'node:vm';
import type { Server, ServerOptions } from '../library/types.ts';
import type * as Library from './library.ts';
import { acrossRealms } from './realms.ts';

const outside: typeof globalThis = runInThisContext('globalThis');
// Before Node 22.3 this may be Jest's subclass, whose `require` is still Node's.
const { Module } = outside.process.getBuiltinModule?.('node:module') ?? nodeModule;
const path = fileURLToPath(new URL('library.cjs', import.meta.url));
const library: typeof Library = new Module(path).require(path);

export const startServer: (options?: ServerOptions) => Promise<Server> =
  outside.Object === Object ? library.startServer : acrossRealms(library.startServer, outside);
