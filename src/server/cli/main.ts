// The `pinnace` command. With a subcommand it runs that; with flags alone it is kube-apiserver.
import { inspect } from 'node:util';
import { ConfigurationError } from '../../base/errors.ts';
import { withSourceNames } from './source-names.ts';

interface Command {
  /** Prints its own help for `--help`. Throws a ConfigurationError for what the user can put right. */
  run(args: readonly string[]): Promise<void>;
}

const SUBCOMMANDS = new Map<string, () => Promise<Command>>([
  ['up', () => import('./commands/up.ts')],
  ['exec', () => import('./commands/exec.ts')],
  ['snapshot', () => import('./commands/snapshot.ts')],
  ['verify', () => import('./commands/verify.ts')],
  ['salvage', () => import('./commands/salvage.ts')],
  ['migrate', () => import('./commands/migrate.ts')],
  ['preflight', () => import('./commands/preflight.ts')],
  ['why', () => import('./commands/why.ts')],
]);

async function main(args: readonly string[]): Promise<void> {
  const load = SUBCOMMANDS.get(args[0] ?? '');
  if (load) return (await load()).run(args.slice(1));
  return (await import('./commands/drop-in.ts')).run(args);
}

main(process.argv.slice(2)).catch((error: unknown) => {
  console.error(error instanceof ConfigurationError ? `Error: ${error.message}` : withSourceNames(inspect(error)));
  process.exit(1);
});
