// Checks the options of `startServer`, and turns them into what the server takes.

import { ConfigurationError } from '../../base/errors.ts';
import { type Flags, parseFlagValue, serverFlags } from '../../config/flags.ts';
import { CONTROLLER_NAMES, type ControllerName } from '../../features/controllers/index.ts';
import { aBoolean, aFunction, anInteger, anObject, asList, type Check, expecting, members, oneOrMany } from './checks.ts';
import { nodesCheck } from './simulation.ts';
import { isSnapshot } from './snapshot.ts';
import type { Controllers, ServerOptions } from './types.ts';

const sources = oneOrMany(
  expecting('a path, a file URL or an object', (value) => Boolean(value) && ['string', 'object'].includes(typeof value)),
);
const switches = members(Object.fromEntries(CONTROLLER_NAMES.map((name) => [name, aBoolean])));
const aService = expecting('"namespace/name"', (value) => typeof value === 'string' && /^[^/]+\/[^/]+$/.test(value));
const aFlagValue = oneOrMany(
  expecting('a string, a number or a boolean', (value) => ['string', 'number', 'boolean'].includes(typeof value)),
);

export const checkOptions = members({
  crds: sources,
  manifests: sources,
  snapshot: expecting('what server.snapshot() resolved to, or the file that its save() wrote', isSnapshot),
  controllers: (value, where) => typeof value === 'boolean' || switches(value, where),
  admission: members({ mutate: oneOrMany(aFunction), validate: oneOrMany(aFunction) }),
  webhooks: oneOrMany(members({ port: anInteger(1, 65_535), service: aService, tls: aBoolean }, ['port'])),
  nodes: nodesCheck,
  release: expecting("text, such as '1.34'", (value) => typeof value === 'string'),
  flags: anObject,
  log: aFunction,
} satisfies Record<keyof ServerOptions, Check>);

export function enabledControllers(choice: boolean | Controllers = true): ControllerName[] {
  return CONTROLLER_NAMES.filter((name) => (typeof choice === 'boolean' ? choice : choice[name] !== false));
}

/** A list stands for a flag that is given several times. */
export function parseFlags(given: ServerOptions['flags'] = {}): Partial<Flags> {
  const flags: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined) continue;
    const flag = Object.hasOwn(serverFlags, name) ? serverFlags[name] : undefined;
    if (!flag) throw new ConfigurationError(`options.flags: unknown flag ${JSON.stringify(name)}; write names like "event-ttl"`);
    aFlagValue(value, `options.flags.${name}`);
    for (const item of asList(value)) flags[name] = parseFlagValue(name, flag, String(item), flags[name]);
  }
  return flags;
}
