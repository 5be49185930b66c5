// Turns the samples of a kind into cases. The same samples and variant always give the same cases.
//
// A kind (see _samples/) has `apiVersion`, `kind`, `resource` and `samples`, and may have:
//   label      its name in case names, when two API versions share `kind`
//   cluster    true when it has no namespace
//   tries      `{path: [values]}` to set, one at a time, on the minimal sample
//   mask       hides what the server chose: `(reply, sent) => reply`; `maskCell` does so in a Table
//   settled    tells when the server's own controller has finished with a new object
//   unanswered matches the cases to leave out because the reference drops the request without a reply
//   statusHasHistory   true when a status write is also checked against the status before it
// A sample is an object, or a function from a copy number to one, when two copies may not be alike.
// Its `status` is not sent on create: it is written through the status subresource.
//
// A variant (see _variant.mjs) has:
//   values, keys   groups of awkward values, by sort of leaf, and of map keys: a path gets one of each group
//   shapes         named ways to spoil a list or an object
//   names          object names to try on every kind
//   tries          gives the `tries` to use for a kind
//   otherWords     how many other members of a closed set of words a leaf gets
//   step, seed     how far a valid change goes, and what the choices depend on
//   share          the part of the paths that gets each family of mutation
//   basics         whether to make the cases that use samples unchanged
//
// In a case name, "path = value" is a dry-run create, and "update path = value" a dry-run PUT of a stored copy.
// A path under "status" goes to that subresource: as the first write, or after "update" as a later one.
// An accepted mutation records only how its reply differs from the reply to the unchanged sample.
import { normalize } from '../../observe.mjs';
import { ABSENT, delta, edited, entries, isTree, parsePath, showPath, showValue } from './_tree.mjs';
import { draw, isMap, neighbour, otherWords, sortOf } from './_values.mjs';
import { PROTOBUF, protobufDigests, recordTable } from './_views.mjs';

/** Admission plugins that would add to, or answer before, the rules of the kinds themselves. */
export const flags = {
  'disable-admission-plugins': [
    'CertificateApproval',
    'CertificateSigning',
    'CertificateSubjectRestriction',
    'DefaultIngressClass',
    'DefaultStorageClass',
    'DefaultTolerationSeconds',
    'LimitRanger',
    'MutatingAdmissionWebhook',
    'PersistentVolumeClaimResize',
    'PodSecurity',
    'Priority',
    'ResourceQuota',
    'RuntimeClass',
    'ServiceAccount',
    'StorageObjectInUseProtection',
    'TaintNodesByCondition',
    'ValidatingAdmissionPolicy',
    'ValidatingAdmissionWebhook',
  ].join(','),
};
export const sharedNamespace = 'sweep';
export const concurrency = 8;

const DRY = '?dryRun=All';
/** Each use of a sample has its own copy, so that no case depends on another. */
const COPY = { unsaved: 0, stored: 1, withStatus: 2, protobuf: 3, deleted: 4, split: 5 };

function accepted(reply, what) {
  if (reply.status >= 300) throw new Error(`${what} was refused with ${reply.status}: ${reply.body.message}`);
  return reply;
}

/** Runs `make` once per server, for whichever case needs it first. */
function once(make) {
  const made = new WeakMap();
  return (t) => made.get(t.server) ?? made.set(t.server, make(t)).get(t.server);
}

/** The requests and the stored copies that the cases of one sample share. */
function fixtureOf(kind, sampleName) {
  const sample = kind.samples[sampleName];
  const root = kind.apiVersion === 'v1' ? '/api/v1' : `/apis/${kind.apiVersion}`;
  const collection = `${root}${kind.cluster ? '' : `/namespaces/${sharedNamespace}`}/${kind.resource}`;
  const stem = `${kind.label?.split(' ')[1] ?? ''} ${sampleName}`.trim().toLowerCase().replace(/\W+/g, '-');
  const written = (copy) => (typeof sample === 'function' ? sample(copy) : sample);
  const { status } = written(COPY.unsaved);
  const pathOf = (object) => `${collection}/${object.metadata.name}`;

  function object(copy) {
    const { status: _, metadata, ...rest } = written(copy);
    return { apiVersion: kind.apiVersion, kind: kind.kind, metadata: { name: `${stem}-${copy}`, ...metadata }, ...rest };
  }

  /** A reply without what differs from server to server. `sent` holds the values that the sample and the case chose. */
  function steady(body, sent) {
    const { uid, resourceVersion, creationTimestamp, ...metadata } = body.metadata;
    return normalize({ ...(kind.mask?.(body, sent) ?? body), metadata }, { sent: JSON.stringify(sent) });
  }

  async function store(t, copy) {
    const path = pathOf(object(copy));
    const created = accepted(await t.quietly.post(collection, object(copy)), 'the sample');
    const read = async () => accepted(await t.quietly.get(path), 'reading the sample').body;
    if (kind.settled) await t.eventually('the server settles the sample', async () => kind.settled(await read()));
    return { path, created, current: await read() };
  }

  async function storeWithStatus(t, copy) {
    const stored = await store(t, copy);
    if (!status) return stored;
    const reply = accepted(await t.quietly.put(`${stored.path}/status`, { ...stored.current, status }), 'the sample status');
    return { ...stored, current: reply.body };
  }

  /** Records a refusal whole, and an acceptance as its difference from `base`. */
  function record(t, step, reply, base, sent) {
    const warnings = reply.headers.warning?.match(/(^|, )299 - "/g)?.length ?? 0;
    const outcome = reply.status < 300 ? { changes: delta(base, steady(reply.body, sent)) } : { refusal: reply.body };
    t.record(step, { status: reply.status, warnings, ...outcome });
  }

  /** A case that sends a request's object with one edit. `start` gives the unedited request and what it should answer. */
  const mutation = (start) => (path, value) => async (t) => {
    const { method, url, body, base, original } = await start(t);
    const reply = await t.quietly.send(method, url + DRY, { body: edited(body, path, value) });
    record(t, `${method} ${url}${DRY}`, reply, base, [edited(original, path, value), method === 'PUT' && original]);
  };

  /** Checks that the unedited request is accepted. `original` is the part of it that the sample wrote. */
  async function rehearse(t, method, url, body, original) {
    const reply = accepted(await t.quietly.send(method, url + DRY, { body }), `the unchanged ${method} of the sample`);
    return { method, url, body, base: steady(reply.body, original), original };
  }

  const stored = once((t) => store(t, COPY.stored));
  const withStatus = once((t) => storeWithStatus(t, COPY.withStatus));
  const putting = (source, copy, suffix, extra) =>
    once(async (t) => {
      const { path, current } = await source(t);
      return rehearse(t, 'PUT', path + suffix, { ...current, ...extra }, object(copy));
    });

  return {
    collection,
    status,
    object,
    written,
    pathOf,
    steady,
    record,
    store,
    storeWithStatus,
    stored,
    withStatus,
    create: mutation(once((t) => rehearse(t, 'POST', collection, object(COPY.unsaved), object(COPY.unsaved)))),
    update: mutation(putting(stored, COPY.stored, '')),
    writeStatus: mutation(putting(stored, COPY.stored, '/status', { status })),
    updateStatus: mutation(putting(withStatus, COPY.withStatus, '/status')),
  };
}

/** `[description, path, value]` for each way in which the variant spoils `tree`. */
function* spoilings(tree, variant, seed) {
  for (const [path, value] of entries(tree)) {
    const at = showPath(path);
    if (at === 'metadata' || at === 'metadata.name') continue;
    const here = `${variant.seed} ${seed} ${at}`;
    const gets = (family) => draw(`${here} ${family}`) % 1000 < variant.share[family] * 1000;
    const oneOfEach = (groups = []) => groups.map((group, index) => group[draw(`${here} ${index}`) % group.length]);
    const isOnlyItem = path.at(-1) === 0 && path.slice(0, -1).reduce((node, key) => node[key], tree).length === 1;

    if (gets('remove') && !isOnlyItem) yield [`${at} removed`, path, ABSENT];
    if (!isTree(value) && gets('replace')) {
      const others =
        typeof value === 'boolean' ? (variant.basics ? [!value] : []) : oneOfEach(variant.values[sortOf(path, value)]);
      for (const other of new Set([...others, ...otherWords(path, value, here).slice(0, variant.otherWords)])) {
        if (other !== value) yield [`${at} = ${showValue(other)}`, path, other];
      }
    }
    if (isTree(value) && Object.keys(value).length > 0 && gets('reshape')) {
      for (const [description, reshape] of Object.entries(variant.shapes[Array.isArray(value) ? 'list' : 'object'])) {
        const other = reshape(value);
        const repeatsRemoval = !Array.isArray(value) && Object.keys(value).length === 1 && Object.keys(other ?? {}).length === 0;
        if (JSON.stringify(other) !== JSON.stringify(value) && !repeatsRemoval) yield [`${at} ${description}`, path, other];
      }
      for (const key of isMap(path, value) ? oneOfEach(variant.keys) : []) {
        yield [`${at} gains the key ${showValue(key)}`, [...path, key], Object.values(value)[0]];
      }
    }
  }
}

/** `[description, path, value]` for a valid change to each leaf, and for dropping each field near the top. */
function* changes(tree, variant, seed) {
  for (const [path, value] of entries(tree)) {
    const at = showPath(path);
    const here = `${variant.seed} ${seed} ${at} update`;
    if (at === 'metadata' || at === 'metadata.name' || draw(here) % 1000 >= variant.share.update * 1000) continue;
    if (variant.basics && path.length === 2 && typeof path[1] === 'string') yield [`${at} removed`, path, ABSENT];
    if (isTree(value) || (typeof value === 'boolean' && !variant.basics)) continue;
    const other = neighbour(path, value, variant.step, here);
    yield [`${at} = ${showValue(other)}`, path, other];
  }
}

/** The cases that use a sample unchanged. */
function basicCases(kind, fixture) {
  const { collection, status, object, steady, record } = fixture;
  const asProtobuf = async (t, path) => accepted(await t.quietly.get(path, { send: { accept: PROTOBUF } }), 'reading protobuf');
  const table = (source) => async (t) => recordTable(t, (await source(t)).path, kind.maskCell);

  const always = {
    async 'create and read back'(t) {
      const { created, current } = await fixture.stored(t);
      const base = steady(created.body, object(COPY.stored));
      record(t, `POST ${collection}`, created, {}, object(COPY.stored));
      t.record('what a later GET adds', delta(base, steady(current, object(COPY.stored))));
    },

    table: table(fixture.stored),

    async 'protobuf round trip'(t) {
      const { path, current } = await fixture.storeWithStatus(t, COPY.protobuf);
      const { bytes, headers } = await asProtobuf(t, path);
      t.record('content type', headers['content-type']);
      const base = steady(current, object(COPY.protobuf));
      record(
        t,
        'PUT of the same bytes',
        await t.quietly.put(path, bytes, { send: { 'content-type': PROTOBUF } }),
        base,
        object(COPY.protobuf),
      );
      record(t, 'GET as JSON', await t.quietly.get(path), base, object(COPY.protobuf));
    },

    async 'protobuf bytes'(t) {
      const { path, current } = await fixture.withStatus(t);
      const masked = steady(current, object(COPY.withStatus));
      const varies = (part) => /<uid>|<time|<allocated>|<chosen>/.test(JSON.stringify(part ?? ''));
      const skip = [masked.metadata, masked.spec, masked.status].flatMap((part, index) => (varies(part) ? [index + 1] : []));
      t.record('digests', protobufDigests((await asProtobuf(t, path)).bytes, skip));
    },
  };

  const ofStatus = {
    async 'write the status'(t) {
      const { current } = await fixture.withStatus(t);
      t.record('the object after PUT of its status', steady(current, object(COPY.withStatus)));
    },

    'table with status': table(fixture.withStatus),
    'create with a status': fixture.create(['status'], status),
    'update with a status': fixture.update(['status'], status),

    async 'status and main writes ignore each other'(t) {
      const { path, current } = await fixture.storeWithStatus(t, COPY.split);
      const sent = object(COPY.split);
      const base = steady(current, sent);
      const metadata = {
        ...current.metadata,
        labels: { via: 'status' },
        annotations: { via: 'status' },
        finalizers: ['example.com/hold'],
      };
      record(
        t,
        'PUT of the status, without spec',
        await t.quietly.put(`${path}/status${DRY}`, { ...current, spec: undefined }),
        base,
        sent,
      );
      record(
        t,
        'PUT of the status, with other metadata',
        await t.quietly.put(`${path}/status${DRY}`, { ...current, metadata }),
        base,
        sent,
      );
      record(t, 'PUT of the object, without status', await t.quietly.put(path, { ...current, status: undefined }), base, sent);
      record(t, 'GET of the status', await t.quietly.get(`${path}/status`), base, sent);
    },
  };
  return { ...always, ...(status && ofStatus) };
}

/** The cases that one sample of a kind is enough for. */
function kindCases(fixture) {
  const { object, steady, record } = fixture;
  return {
    'update without a resourceVersion': fixture.update(['metadata', 'resourceVersion'], ABSENT),
    'update of a label': fixture.update(['metadata', 'labels', 'added'], 'later'),
    'update of an annotation': fixture.update(['metadata', 'annotations', 'added'], 'later'),
    'create with an unqualified finalizer': fixture.create(['metadata', 'finalizers'], ['plain']),
    'create with a generation': fixture.create(['metadata', 'generation'], 7),

    async 'PUT of an object that does not exist'(t) {
      const sent = object(COPY.unsaved);
      const base = steady(accepted(await t.quietly.post(fixture.collection + DRY, sent), 'the sample').body, sent);
      record(t, 'PUT', await t.quietly.put(fixture.pathOf(sent) + DRY, sent), base, sent);
    },

    async delete(t) {
      const { path, current } = await fixture.store(t, COPY.deleted);
      const sent = object(COPY.deleted);
      await t.delete(path, {
        pick: (body) =>
          body.kind === 'Status' ? body : { kind: body.kind, changes: delta(steady(current, sent), steady(body, sent)) },
      });
      await t.get(path, { pick: () => 'still there' });
    },
  };
}

function* casesOf(kind, sampleName, variant) {
  const fixture = fixtureOf(kind, sampleName);
  const seed = `${kind.label ?? kind.kind} ${sampleName}`;
  const content = (copy) => edited(fixture.written(copy), ['status'], ABSENT);

  if (variant.basics) yield* Object.entries(basicCases(kind, fixture));
  if (sampleName === 'minimal') {
    if (variant.basics) yield* Object.entries(kindCases(fixture));
    for (const name of variant.names) yield [`metadata.name = ${showValue(name)}`, fixture.create(['metadata', 'name'], name)];
    for (const [at, values] of Object.entries(variant.tries(kind) ?? {})) {
      for (const value of values) yield [`try ${at} = ${showValue(value)}`, fixture.create(parsePath(at), value)];
    }
  }

  // A path that an earlier sample of the kind has, with the same value, has been swept already.
  const earlier = Object.keys(kind.samples).slice(0, Object.keys(kind.samples).indexOf(sampleName));
  const mark = (path, value) => `${showPath(path)} ${JSON.stringify(value)}`;
  const swept = new Set(
    earlier.flatMap((name) => entries(fixtureOf(kind, name).written(COPY.unsaved)).map((entry) => mark(...entry))),
  );
  const fresh = new Set(
    entries(fixture.written(COPY.unsaved))
      .filter((entry) => !swept.has(mark(...entry)))
      .map(([path]) => showPath(path)),
  );
  const isFresh = (path, text) => fresh.has(showPath(text.includes(' gains the key ') ? path.slice(0, -1) : path));

  const families = [
    ['', spoilings(content(COPY.unsaved), variant, seed), fixture.create],
    ['update ', changes(content(COPY.stored), variant, seed), fixture.update],
    ['', spoilings(fixture.status && { status: fixture.status }, variant, seed), fixture.writeStatus],
    [
      'update ',
      changes(kind.statusHasHistory && fixture.status && { status: fixture.status }, variant, seed),
      fixture.updateStatus,
    ],
  ];
  for (const [prefix, edits, caseFor] of families) {
    for (const [text, path, value] of edits) if (isFresh(path, text)) yield [prefix + text, caseFor(path, value)];
  }
}

/** The cases for `kinds`, ready to be a scenario file's default export. */
export function sweep(kinds, variant) {
  const cases = {};
  for (const kind of kinds) {
    for (const sampleName of Object.keys(kind.samples)) {
      for (const [text, run] of casesOf(kind, sampleName, variant)) {
        const name = `${kind.label ?? kind.kind} ${sampleName}: ${text}`;
        if (kind.unanswered?.test(`${sampleName}: ${text}`)) continue;
        if (name in cases) throw new Error(`two cases are named "${name}"`);
        cases[name] = run;
      }
    }
  }
  return cases;
}
