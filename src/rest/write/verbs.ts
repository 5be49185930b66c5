// Create, update, patch, delete and delete-collection, from the request to the reply.

import { badRequest, hasReason, unclassified } from '../../base/errors.ts';
import { clone } from '../../base/json.ts';
import { IN_STEP } from '../../base/runtime/cohort.ts';
import { isOverdue, nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import type { Exchange } from '../../http/exchange.ts';
import { sendAs } from '../../http/reply.ts';
import { DecodeError } from '../../model/codec/decode.ts';
import type { ApiObject, MaybePromise } from '../../model/object.ts';
import { builtinSchema } from '../../model/schema/builtin.ts';
import type { DeleteOptions, Status } from '../../model/schema/types/meta-v1.ts';
import type { Entry } from '../../storage/cache/entry.ts';
import type { Connector } from '../kind.ts';
import { checkDeleteOptions, deleteOptionsOf, listOptionsOf, managerOf, type WriteOptions, writeOptionsOf } from '../options.ts';
import type { Format } from '../output/format.ts';
import { sendList } from '../output/list.ts';
import { sendEntry, sendObjectAs } from '../output/single.ts';
import { readPage } from '../read/page.ts';
import { checkSelectorSyntax, Selection } from '../read/selection.ts';
import { negotiateFor, sendStored } from '../read/verbs.ts';
import type { Request } from '../request.ts';
import { bodyFormatOf, contentTypeOf, decodeBody, Findings, parseBody } from './body.ts';
import { clearSystemFields, createObject } from './create.ts';
import { deleteObject } from './delete.ts';
import { admissionRequestOf, admit, bodyTypeOf, ensureNamespace, type Job, mutate } from './job.ts';
import { APPLY_PATCH, applyProposal, patchProposal, patchTypeOf } from './patch.ts';
import { makeRoom, uploadGate, withRoomToDelete } from './room.ts';
import { track, trackCreate } from './tracking.ts';
import { checkIdentity, type Proposal, updateObject } from './update.ts';

/** How many deletions of one collection share a flush. */
const CONCURRENT_DELETIONS = 16;

function jobOf({ core, exchange, resource, endpoint, namespace, name }: Request, options: WriteOptions): Job {
  return {
    core,
    caller: exchange,
    resource,
    namespace,
    name,
    subresource: endpoint?.name ?? '',
    part: endpoint?.part,
    type: endpoint && !endpoint.part ? bodyTypeOf(resource, endpoint.type, endpoint.action?.defaults) : bodyTypeOf(resource),
    manager: options.fieldManager ?? managerOf(exchange.header('user-agent')),
    isDryRun: Boolean(options.dryRun?.length),
    skipsAdmission: false,
    options,
  };
}

function noteSent(exchange: Exchange, job: Job, body: Buffer, name?: string): void {
  if (!exchange.trail) return;
  exchange.trail.sent = { job, format: contentTypeOf(exchange), body };
  exchange.trail.name = name;
}

async function readObject(request: Request, job: Job, bytes: Buffer, options: WriteOptions): Promise<ApiObject> {
  const { exchange } = request;
  await makeRoom(request, bytes);
  const object = await decodeBody(exchange, bytes, job.type, options.fieldValidation);
  await IN_STEP;
  if (isOverdue(job.caller)) await nextTurn(job.caller);
  noteSent(exchange, job, bytes, object.metadata.name);
  if (exchange.recorder) exchange.recorder.request(clone({ ...object, kind: job.type.kind, apiVersion: job.type.apiVersion }));
  return object;
}

function sendStatus({ exchange }: Request, format: Format, status: Partial<Status>, code: number): MaybePromise<void> {
  const whole = { kind: 'Status', apiVersion: 'v1', metadata: {}, ...status };
  exchange.recorder?.response(whole);
  return sendAs(exchange, code, format.type, whole);
}

/** A create that stores nothing of its own: a review, or a post to a subresource. */
async function answer(request: Request, format: Format, job: Job, body: ApiObject): Promise<void> {
  const { exchange, resource, endpoint } = request;
  // A uid in what is posted to a subresource says which object is meant.
  if (!endpoint) clearSystemFields(body);
  ensureNamespace(job, body);
  const object = await mutate(job, await trackCreate(job, body), undefined);
  await endpoint?.action?.prepare?.(object, job);
  await admit(job, 'validate', admissionRequestOf(job, 'CREATE', object, undefined));
  const result = await (endpoint?.action ? endpoint.action.run(object, job) : resource.kind.answer?.(object, job));
  const status = result as Status;
  if (status.kind === 'Status') return sendStatus(request, format, { ...status, code: status.code ?? 201 }, status.code ?? 201);
  const { apiVersion, kind } = job.type;
  await sendObjectAs(exchange, format, 201, { apiVersion, kind }, { ...(result as ApiObject), apiVersion, kind });
}

export async function create(request: Request): Promise<void> {
  const { core, exchange, resource, endpoint } = request;
  const format = negotiateFor(request);
  const bytes = await exchange.readBody(core.use(uploadGate));
  const options = writeOptionsOf(exchange.query, 'CreateOptions', core.features);
  const job = jobOf(request, options);
  const object = await readObject(request, job, bytes, options);
  if (endpoint || !resource.isStored) return answer(request, format, job, object);
  const entry = await createObject(job, object);
  if (exchange.trail) exchange.trail.stored = entry;
  await sendEntry(exchange, format, 201, resource, entry);
}

async function commitProposal(request: Request, format: Format, job: Job, proposal: Proposal, mayCreate: boolean): Promise<void> {
  const { core, exchange, endpoint } = request;
  const authorizeCreate = (): MaybePromise<void> => core.demand(exchange, { ...exchange.info, verb: 'create' });
  if (mayCreate && !endpoint) proposal.authorizeCreate = authorizeCreate;
  const { entry, isCreated } = await updateObject(job, proposal);
  if (exchange.trail) exchange.trail.stored = entry;
  await sendStored(request, format, isCreated ? 201 : 200, entry);
}

export async function update(request: Request): Promise<void> {
  const { core, exchange, resource } = request;
  const format = negotiateFor(request);
  const bytes = await exchange.readBody(core.use(uploadGate));
  const options = writeOptionsOf(exchange.query, 'UpdateOptions', core.features);
  const job = jobOf(request, options);
  let unused: ApiObject | undefined = await readObject(request, job, bytes, options);
  checkIdentity(job, unused);
  const proposal: Proposal = {
    uid: unused.metadata.uid,
    async make(current: ApiObject | undefined): Promise<ApiObject> {
      // An attempt changes its object, so another one starts from the body again.
      const object = unused ?? (await decodeBody(exchange, bytes, job.type, 'Ignore'));
      unused = undefined;
      if (isOverdue(exchange)) await nextTurn(exchange);
      ensureNamespace(job, object);
      return track(job, current, object);
    },
  };
  await commitProposal(request, format, job, proposal, resource.kind.createsOnUpdate ?? false);
}

export async function patch(request: Request): Promise<void> {
  const { core, exchange, resource } = request;
  const type = patchTypeOf(exchange, resource.kind.custom !== undefined);
  const isApply = type === APPLY_PATCH;
  const format = negotiateFor(request);
  const bytes = await exchange.readBody(core.use(uploadGate));
  const options = writeOptionsOf(exchange.query, 'PatchOptions', core.features, isApply);
  const job = jobOf(request, options);
  await makeRoom(request, bytes);
  const proposal = isApply
    ? await applyProposal(job, exchange, bytes, options)
    : patchProposal(job, exchange, type, bytes, options);
  noteSent(exchange, job, bytes);
  await commitProposal(request, format, job, proposal, isApply);
}

/** The options in the body, or without one those in the query. */
async function parseDeleteOptions(request: Request): Promise<DeleteOptions> {
  const { core, exchange } = request;
  const bytes = await exchange.readBody(core.use(uploadGate));
  await makeRoom(request, bytes);
  if (bytes.length === 0) return checkDeleteOptions(deleteOptionsOf(exchange.query), core.features);
  const type = { apiVersion: 'meta.k8s.io/v1', kind: 'DeleteOptions', schema: builtinSchema('meta.k8s.io/v1', 'DeleteOptions') };
  const {
    kind,
    apiVersion: _,
    ...options
  } = await parseBody(bytes, bodyFormatOf(exchange, type), type, new Findings('Ignore'), exchange).catch((error) => {
    const refusal = core.features.has('malformedDeleteOptionsRefused') ? badRequest : unclassified;
    throw error instanceof DecodeError ? refusal(`the delete options cannot be read: ${error.message}`) : error;
  });
  if (kind && kind !== type.kind) throw unclassified(`the body of a delete must be DeleteOptions, not ${kind}`);
  exchange.recorder?.request({ kind: type.kind, apiVersion: type.apiVersion, ...options });
  return checkDeleteOptions(options as DeleteOptions, core.features);
}

async function readDeleteOptions(request: Request): Promise<DeleteOptions> {
  const options = await parseDeleteOptions(request);
  const warning = request.resource.kind.deletion?.policyWarning;
  if (warning && (options.propagationPolicy ?? options.orphanDependents) === undefined) request.exchange.warn(warning);
  return options;
}

export async function deleteOne(request: Request): Promise<void> {
  const { exchange, resource, name } = request;
  const format = negotiateFor(request);
  const options = await readDeleteOptions(request);
  const { entry, isGone, uid } = await deleteObject(jobOf(request, options), options);
  if (!isGone || resource.kind.deletion?.answersWithObject) {
    return sendEntry(exchange, format, !isGone && options.orphanDependents === false ? 202 : 200, resource, entry);
  }
  const details = { name, group: resource.group || undefined, kind: resource.resource, uid };
  await sendStatus(request, format, { status: 'Success', details }, 200);
}

export async function deleteCollection(request: Request): Promise<void> {
  const { core, exchange, resource, namespace } = request;
  checkSelectorSyntax(exchange.query);
  const listOptions = listOptionsOf(exchange.query, false, core.features);
  const format = negotiateFor(request);
  const selection = new Selection(resource, namespace, exchange.query);
  const options = await readDeleteOptions(request);
  // In the query of this request, a resourceVersion is the list's.
  if (exchange.query.has('resourceVersion') && options.preconditions) options.preconditions.resourceVersion = undefined;
  const page = await readPage(resource, selection, listOptions, exchange);

  const remaining = page.entries.toReversed();
  async function deleteRemaining(): Promise<void> {
    for (let entry: Entry | undefined = remaining.pop(); entry; entry = remaining.pop()) {
      try {
        const job = { ...jobOf({ ...request, name: entry.name }, options), isOfCollection: true };
        await withRoomToDelete(job, () => deleteObject(job, options));
      } catch (error) {
        if (hasReason(error, 'NotFound')) continue;
        remaining.length = 0;
        throw error;
      }
      if (shouldYield()) await nextTurn(exchange);
    }
  }
  await Promise.all(
    Array.from({ length: Math.max(CONCURRENT_DELETIONS, core.flags['delete-collection-workers']) }, deleteRemaining),
  );
  await sendList(request, format, page);
}

/** Hands the exchange to a subresource such as `exec`. */
export async function connect(request: Request, connector: Connector): Promise<void> {
  const { core, exchange, namespace, name } = request;
  const operation = { core, caller: exchange, namespace, name, isDryRun: false };
  await connector.connect(exchange, operation, async <T extends object>(options: T) => {
    if (exchange.query.has('dryRun'))
      throw badRequest('dryRun is not supported: a connection cannot be tried without being made');
    const job = jobOf(request, {});
    const admission = admissionRequestOf(job, 'CONNECT', options as ApiObject, undefined);
    await admit(job, 'mutate', admission);
    await admit(job, 'validate', admission);
    return admission.object as T;
  });
}
