import { CHANGES, type Change } from './changes.ts';
import { GATES, type Gate } from './gates.ts';
import { isInRelease, stateIn } from './history.ts';

export type Feature = Gate | Change;

/** Marks a resource, column, role or plugin that exists only while one feature is on, and another is off. */
export interface Conditional {
  readonly needs?: Feature;
  readonly unless?: Feature;
}

export interface ApiName {
  readonly group: string;
  readonly version: string;
  readonly resource: string;
}

/** What an operator has changed from a release's defaults. */
export interface Switches {
  readonly gates?: ReadonlyMap<Gate, boolean>;
  /** By the keys of --runtime-config. */
  readonly apis?: ReadonlyMap<string, boolean>;
  readonly minCompatibility?: number | undefined;
}

/** The keys of --runtime-config that can speak of a resource, the most specific first. */
export function runtimeKeys({ group, version, resource }: ApiName): string[] {
  const versions = group ? [`${group}/${version}`] : ['v1', '/v1', 'api/v1', 'api/legacy'];
  const stability = /alpha|beta/.exec(version)?.[0] ?? 'ga';
  return [...versions.map((prefix) => `${prefix}/${resource}`), ...versions, `api/${stability}`, 'api/all'];
}

/**
 * What one server has: its release, with the gates and API versions that its operator switched. It is the only thing
 * that says whether a feature is on.
 *
 * It is made once, when the store has told the cluster's release, and never changes. So an answer may be kept for the
 * life of a server, but not shared with another server in the same process.
 *
 * Code asks by name, and never compares `release` with a number. `release` is for data that upstream itself indexes by
 * release: schemas, API versions, CEL's libraries, and the versions of Pod Security.
 */
export class Features {
  readonly release: number;
  /** The release that the cluster may be rolled back to. A new expression may use only its libraries. */
  readonly minCompatibility: number;
  readonly apis: ReadonlyMap<string, boolean>;
  /** The gates that are not at the release's default. */
  readonly switched: ReadonlyMap<Gate, boolean>;
  /** Equal for two values that answer `has` alike. */
  readonly fingerprint: string;
  readonly #on: ReadonlySet<Feature>;

  constructor(release: number, { gates = new Map(), apis = new Map(), minCompatibility = release - 1 }: Switches = {}) {
    this.release = release;
    this.minCompatibility = minCompatibility;
    this.apis = apis;
    this.fingerprint = [release, ...gates].join();
    this.switched = gates;
    const changes = Object.entries(CHANGES).filter(([, history]) => isInRelease(history, release));
    const on = Object.entries(GATES).filter(([name, history]) => gates.get(name as Gate) ?? stateIn(history, release).isOn);
    this.#on = new Set([...changes, ...on].map(([name]) => name as Feature));
  }

  has(feature: Feature): boolean {
    return this.#on.has(feature);
  }

  allows({ needs, unless }: Conditional): boolean {
    return (!needs || this.has(needs)) && !(unless && this.has(unless));
  }

  /** What --runtime-config says of a resource. Undefined when it leaves the release's default. */
  switchOf(api: ApiName): boolean | undefined {
    if (this.apis.size === 0) return undefined;
    return this.apis.get(runtimeKeys(api).find((key) => this.apis.has(key)) ?? '');
  }
}
