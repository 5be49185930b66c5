// The flags of `pinnace envtest`, which the programs in its folder get again.
import { ConfigurationError } from '../../../base/errors.ts';
import { text } from '../../../config/flag.ts';
import type { ControllerName } from '../../../features/controllers/index.ts';
import { RELEASES } from '../../../model/release/history.ts';
import { parseArguments } from '../arguments.ts';
import { chosenControllers, controllersFlag, nodesFlag } from '../controllers-flag.ts';

export interface Options {
  /** Such as `1.34`. */
  readonly release: string | undefined;
  readonly controllers: readonly ControllerName[];
  readonly nodes: number | undefined;
}

/** Takes the spellings that Makefiles give to setup-envtest, such as 1.34.1 and 1.34.x. */
function releaseIn(version: string): string {
  const minor = Number(/^v?1\.(\d+)(\.(\d+|x|\*))?$/.exec(version)?.[1]);
  if (RELEASES.includes(minor)) return `1.${minor}`;
  throw new ConfigurationError(`--release must be from 1.${RELEASES[0]} to 1.${RELEASES.at(-1)}, not ${JSON.stringify(version)}`);
}

export function readOptions(args: readonly string[]): Options {
  const { given, operands } = parseArguments({ release: text('', ''), controllers: controllersFlag, nodes: nodesFlag }, args);
  if (operands.length > 0) {
    throw new ConfigurationError(
      `"pinnace envtest" takes only flags, such as --release=1.34, not ${JSON.stringify(operands[0])}`,
    );
  }
  const { release, controllers, nodes } = given;
  return {
    release: release === undefined ? undefined : releaseIn(release),
    controllers: chosenControllers(controllers ?? (nodes === undefined ? [] : ['*'])),
    nodes,
  };
}
