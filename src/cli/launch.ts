#!/usr/bin/env node
// The file that `pinnace` runs. The command itself is `main.ts`.
import { loadBundle } from './bundle.ts';

const { createRequire } = process.getBuiltinModule('node:module');

loadBundle(import.meta.dirname).runInThisContext()(createRequire(import.meta.url), import.meta.url);
