// Builds the package when npm installs it from a checkout.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// Under `npm install --global GIT-URL`, as pre-commit runs it, npm leaves out the tools that the build needs.
if (!existsSync('node_modules/esbuild'))
  execSync('npm ci --global=false --prefix=. --include=dev --ignore-scripts --no-audit --no-fund', { stdio: 'inherit' });
await import('./build.mjs');
