// Every function, by name.

import { addresses } from './addresses.ts';
import { authorizer } from './authorizer.ts';
import { calendar } from './calendar.ts';
import { conversions } from './conversions.ts';
import { lists } from './lists.ts';
import { messages } from './messages.ts';
import { namedFormats } from './named-formats.ts';
import { operators } from './operators.ts';
import { optionals } from './optionals.ts';
import type { Overload } from './overload.ts';
import { patterns } from './patterns.ts';
import { quantities } from './quantities.ts';
import { semver } from './semver.ts';
import { stringFormat } from './string-format.ts';
import { strings } from './strings.ts';
import { urls } from './urls.ts';

const LIBRARIES = [
  operators,
  conversions,
  calendar,
  messages,
  strings,
  stringFormat,
  patterns,
  lists,
  optionals,
  urls,
  quantities,
  addresses,
  namedFormats,
  semver,
  authorizer,
];

const byName = new Map<string, Overload[]>();
for (const overload of LIBRARIES.flat()) byName.set(overload.name, [...(byName.get(overload.name) ?? []), overload]);

/** The types that an expression can name, as in `type(self) == int`. */
export const TYPE_NAMES: ReadonlySet<string> = new Set([
  ...['bool', 'bytes', 'double', 'int', 'uint', 'string', 'list', 'map', 'null_type', 'type', 'optional_type'],
  ...['google.protobuf.Duration', 'google.protobuf.Timestamp', 'net.IP', 'net.CIDR'],
]);

export function overloadsOf(name: string, minor: number): readonly Overload[] {
  return byName.get(name)?.filter(({ since = 0 }) => since <= minor) ?? [];
}
