import { createRequire } from 'node:module';

/** The library's bundle has src/server/hosting/require-package.ts in its place. */
export const requirePackage = (name: string): unknown => createRequire(import.meta.url)(name);
