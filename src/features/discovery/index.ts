// What the server says about itself: its version, its paths, and the groups and resources that it serves.
import { methodNotAllowed, noSuchPath } from '../../base/errors.ts';
import { JSON_TYPE } from '../../http/accept.ts';
import type { Exchange } from '../../http/exchange.ts';
import { ALL_TYPES, requireExactOffer, sendObject } from '../../http/reply.ts';
import type { MaybePromise } from '../../model/object.ts';
import { versionInfo } from '../../model/release/version.ts';
import type { APIVersions } from '../../model/schema/types/meta-v1.ts';
import type { Core } from '../../rest/core.ts';
import { aggregatedFormat, prepareAggregated, sendAggregated } from './aggregated.ts';
import { apiDirectory, hasServer, type Listing, type ServedVersion } from './directory.ts';
import { apiGroup, groupList, resourceList } from './documents.ts';

/** Definitions come in bursts, and discovery is rebuilt once after each. */
const SETTLE_MS = 20;

const isBuiltin = ({ resources }: ServedVersion): boolean => resources.some(({ kind }) => !kind.custom);

function requireGet(exchange: Exchange, types = ALL_TYPES): void {
  if (exchange.method !== 'GET') throw methodNotAllowed();
  requireExactOffer(exchange, types);
}

function sendIndented(exchange: Exchange, value: object): void {
  exchange.send(200, JSON_TYPE, JSON.stringify(value, null, 2));
}

function coreVersions({ advertised: { address, port } }: Core): APIVersions {
  const serverAddress = `${address.includes(':') ? `[${address}]` : address}:${port}`;
  return { kind: 'APIVersions', versions: ['v1'], serverAddressByClientCIDRs: [{ clientCIDR: '0.0.0.0/0', serverAddress }] };
}

function allPaths({ routes }: Core, { groups }: Listing): string[] {
  const discovered = groups.flatMap(({ name, versions }) =>
    name ? [`/apis/${name}`, ...versions.map(({ apiVersion }) => `/apis/${apiVersion}`)] : ['/api/v1'],
  );
  return [...routes.paths().filter((path) => !['/', '/api/', '/version/'].includes(path)), ...discovered].sort();
}

export function serveDiscovery(core: Core): void {
  const directory = core.use(apiDirectory);
  const { features } = core;

  function serveRoot(exchange: Exchange, isCore: boolean): MaybePromise<void> {
    const listing = directory.current();
    const format = features.has('AggregatedDiscoveryEndpoint') && aggregatedFormat(exchange, features);
    if (format) return sendAggregated(exchange, listing, isCore, format);
    return sendObject(exchange, 200, isCore ? coreVersions(core) : groupList(listing.groups.filter(({ name }) => name)));
  }

  function serveCore(exchange: Exchange): MaybePromise<void> {
    const { version } = exchange.info;
    const served = version ? directory.current().versions.get(version) : undefined;
    if (version && !served) throw noSuchPath();
    requireGet(exchange);
    return served ? sendObject(exchange, 200, resourceList(served, features)) : serveRoot(exchange, true);
  }

  function serveGroups(exchange: Exchange): MaybePromise<void> {
    const { group: name, version } = exchange.info;
    if (!name && !version) return serveRoot(exchange, false);
    const group = directory.current().groups.find((candidate) => candidate.name === name);
    if (group && !version) return sendObject(exchange, 200, { kind: 'APIGroup', apiVersion: 'v1', ...apiGroup(group) });
    const served = group?.versions.find((candidate) => candidate.version === version && hasServer(candidate));
    if (served && isBuiltin(served)) requireGet(exchange);
    if (served) return sendObject(exchange, 200, resourceList(served, features));
    if (group?.versions.some(isBuiltin)) throw noSuchPath();
    exchange.setHeader('x-content-type-options', 'nosniff');
    return exchange.send(404, 'text/plain; charset=utf-8', '404 page not found\n');
  }

  function serveVersion(exchange: Exchange): void {
    if (!/^\/version\/*$/.test(exchange.path)) throw noSuchPath();
    requireGet(exchange, [JSON_TYPE]);
    sendIndented(exchange, versionInfo(features));
  }

  let cancelPreparing = (): void => {};
  core.catalog.onChange(() => {
    cancelPreparing();
    cancelPreparing = core.clock.after(SETTLE_MS, () => void prepareAggregated(directory.current(), features));
  });
  core.onStop(() => cancelPreparing());

  const { routes } = core;
  routes.add('/', (exchange) => sendIndented(exchange, { paths: allPaths(core, directory.current()) }));
  routes.add('/version', serveVersion);
  routes.addPrefix('/version/', serveVersion);
  routes.add('/api', serveCore);
  routes.addPrefix('/api/', serveCore);
  routes.add('/apis', serveGroups);
  routes.addPrefix('/apis/', serveGroups);
}
