#!/usr/bin/env node
// The file that `pinnace` runs. The command itself is `main.ts`.
import '../hosting/older-node.ts';
import { loadBundle } from './bundle.ts';

// Log rotation sends these to many daemons. Node would open a debugger that asks for no credentials, or exit.
for (const signal of ['SIGUSR1', 'SIGUSR2']) process.on(signal, () => {});

const { createRequire } = process.getBuiltinModule('node:module');

loadBundle(import.meta.dirname).runInThisContext()(createRequire(import.meta.url), import.meta.url);
