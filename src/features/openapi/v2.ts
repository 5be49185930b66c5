// /openapi/v2: one document for everything. Each resource's share is kept as bytes, so a new CRD costs only its own.
import { isObject, type Json, type JsonObject } from '../../base/json.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import { covers, JSON_TYPE, parseAccept } from '../../http/accept.ts';
import type { Exchange } from '../../http/exchange.ts';
import { documentPieces, encodeDefinitions, encodePaths } from '../../model/codec/gnostic.ts';
import { stringifyJson } from '../../model/codec/json.ts';
import type { Resource } from '../../rest/resource.ts';
import type { Listing, ServedVersion } from '../discovery/directory.ts';
import { answerIfUnchanged } from '../discovery/etag.ts';
import { BEARER_TOKEN, Document, joinJson, membersOf } from './document.ts';
import { discoveryOperation } from './operations.ts';
import { printPaths, sharedParameters } from './paths.ts';
import { discoveryPaths, type Part, type Sources } from './sources.ts';

const PROTOBUF = 'application/com.github.proto-openapi.spec.v2.v1.0+protobuf';
/** Clients ask with an `@`, which they cannot parse in a reply. */
const PROTOBUF_AS_ASKED = 'application/com.github.proto-openapi.spec.v2@v1.0+protobuf';

interface Fragment {
  readonly paths: Buffer;
  readonly definitions: Buffer;
}

interface Format {
  readonly contentType: string;
  readonly offers: readonly string[];
  encode(part: Part): Fragment;
  join(head: JsonObject, paths: Buffer[], definitions: Buffer[]): Buffer;
}

const FORMATS: readonly Format[] = [
  {
    contentType: JSON_TYPE,
    offers: [JSON_TYPE],
    encode: ({ paths, definitions }) => ({ paths: membersOf(paths), definitions: membersOf(definitions) }),
    join: (head, paths, definitions) =>
      joinJson(`${stringifyJson(head).slice(0, -1)},"paths":{`, paths, '},"definitions":{', definitions, '}}'),
  },
  {
    contentType: PROTOBUF,
    offers: [PROTOBUF, PROTOBUF_AS_ASKED],
    encode: ({ paths, definitions }) => ({ paths: encodePaths(paths), definitions: encodeDefinitions(definitions) }),
    join: (head, paths, definitions) => Buffer.concat(documentPieces(head, paths, definitions)),
  },
];

const localResources = ({ versions }: Listing): Resource[] => [...versions.values()].flatMap(({ resources }) => resources);
const membersIn = (value: Json | undefined): [string, Json | undefined][] => Object.entries(isObject(value) ? value : {});

/** An extension server adds only its own paths, and definitions that are not there yet. */
function remotePart({ apiVersion }: ServedVersion, document: JsonObject, defined: Set<string>): Part {
  const paths = membersIn(document.paths).filter(([path]) => path.startsWith(`/apis/${apiVersion}/`));
  const definitions = membersIn(document.definitions).filter(([name]) => !defined.has(name));
  for (const [name] of definitions) defined.add(name);
  return { paths: Object.fromEntries(paths), definitions: Object.fromEntries(definitions) };
}

/** The document in one format. */
class Edition {
  readonly format: Format;
  private readonly sources: Sources;
  private readonly customFragments = new WeakMap<Resource, Fragment>();
  private builtin: { readonly fragments: Fragment[]; readonly names: string[] } | undefined;
  private latest: Document | undefined;

  constructor(format: Format, sources: Sources) {
    this.format = format;
    this.sources = sources;
  }

  document(hash: string, listing: Listing): Document {
    if (this.latest?.hash !== hash) this.latest = new Document(hash, () => this.build(listing));
    return this.latest;
  }

  private async build(listing: Listing): Promise<Buffer> {
    this.builtin ??= await this.buildBuiltin(listing);
    const fragments = [...this.builtin.fragments];
    for (const resource of localResources(listing).filter(({ kind }) => kind.custom)) {
      if (shouldYield()) await nextTurn();
      const fragment = this.customFragments.get(resource) ?? this.format.encode(await this.sources.resourcePart(resource, 'v2'));
      this.customFragments.set(resource, fragment);
      fragments.push(fragment);
    }
    let parameters = sharedParameters(this.sources.features);
    const defined = new Set(this.builtin.names);
    for (const version of listing.versions.values()) {
      const remote = version.remote?.openApiV2?.document;
      if (!remote) continue;
      if (shouldYield()) await nextTurn();
      fragments.push(this.format.encode(remotePart(version, remote, defined)));
      parameters = { ...Object.fromEntries(membersIn(remote.parameters)), ...parameters };
    }
    const head = {
      swagger: '2.0',
      info: this.sources.info,
      parameters,
      securityDefinitions: BEARER_TOKEN,
      security: [{ BearerToken: [] }],
    };
    return this.format.join(
      head,
      fragments.map(({ paths }) => paths),
      fragments.map(({ definitions }) => definitions),
    );
  }

  private async buildBuiltin(listing: Listing): Promise<NonNullable<Edition['builtin']>> {
    const { sources, format } = this;
    const resources = localResources(listing).filter(({ kind }) => !kind.custom);
    const discovery = discoveryPaths(listing).map(discoveryOperation);
    const fragments = [format.encode({ paths: printPaths(discovery, 'v2', sources.features), definitions: {} })];
    for (const resource of resources) {
      if (shouldYield()) await nextTurn();
      fragments.push(format.encode(await sources.resourcePart(resource, 'v2')));
    }
    const definitions = await sources.builtinDefinitions(resources, discovery, 'v2', listing);
    const names = Object.keys(definitions).sort();
    for (const name of names) {
      if (shouldYield()) await nextTurn();
      fragments.push(format.encode({ paths: {}, definitions: { [name]: definitions[name] } }));
    }
    return { fragments, names };
  }
}

export function createV2Handler(sources: Sources): (exchange: Exchange, listing: Listing) => Promise<void> {
  const editions = FORMATS.map((format) => new Edition(format, sources));
  const hashes = new WeakMap<Listing, string>();

  function hashOf(listing: Listing): Promise<string> {
    const remotes = [...listing.versions.values()].flatMap(({ apiVersion, remote }) =>
      remote?.openApiV2 ? [apiVersion, remote.openApiV2.hash] : [],
    );
    return sources.hash(localResources(listing), remotes);
  }

  return async (exchange, listing) => {
    const [edition] = parseAccept(exchange.header('accept')).flatMap((offer) =>
      editions.filter(({ format }) => format.offers.some((type) => covers(offer, type))),
    );
    exchange.setHeader('vary', 'Accept');
    if (!edition) return exchange.send(406, undefined, '');
    const hash = hashes.get(listing) ?? (await hashOf(listing));
    hashes.set(listing, hash);
    if (!answerIfUnchanged(exchange, hash)) await edition.document(hash, listing).send(exchange, edition.format.contentType);
  };
}
