// Puts a test's functions into the admission chain.
import { once } from 'node:events';
import { types } from 'node:util';
import { internalError, messageOf } from '../../base/errors.ts';
import { clone } from '../../base/json.ts';
import { admissionChain } from '../../features/admission/chain.ts';
import { refusal } from '../../features/admission/requests.ts';
import { parseJson, stringifyJson } from '../../model/codec/json.ts';
import type { ApiObject } from '../../model/object.ts';
import type { AdmissionRequest } from '../../rest/admission.ts';
import type { Core } from '../../rest/core.ts';
import { asList } from './checks.ts';
import type { AdmissionPlugin, KubernetesObject, ServerOptions } from './types.ts';

/** A plugin that never answers must not keep its request, or the server's stop, waiting. */
async function untilAborted(work: unknown, signals: readonly AbortSignal[]): Promise<void> {
  // A test's sandbox has a Promise of its own.
  if (typeof (work as Partial<PromiseLike<unknown>> | undefined)?.then !== 'function') return;
  const done = new AbortController();
  const abortions = signals.map(async (signal) => {
    if (!signal.aborted) await once(signal, 'abort', { signal: done.signal });
    throw signal.reason;
  });
  await Promise.race([work, ...abortions]).finally(() => done.abort());
}

/** Gives the object as the plugin has left it. It works on copies, so it cannot change what is stored. */
async function call(core: Core, name: string, plugin: AdmissionPlugin, request: AdmissionRequest): Promise<object | undefined> {
  const { operation, resource, subresource, namespace, caller, type } = request;
  // The server's own housekeeping, such as establishing a CRD, is not for a test to refuse.
  if (caller.user.name === 'system:apiserver') return undefined;
  const show = (object: ApiObject | undefined): KubernetesObject | undefined =>
    object && ({ metadata: {}, ...clone<object>(object), apiVersion: type.apiVersion, kind: type.kind } as KubernetesObject);
  const object = show(request.object);
  try {
    const work = plugin({
      ...{ operation, resource: resource.id, subresource, namespace, name: request.name, dryRun: request.isDryRun },
      user: { name: caller.user.name, groups: [...caller.user.groups] },
      object,
      oldObject: show(request.old),
      warn: (message) => caller.warn(String(message)),
    });
    await untilAborted(work, [caller.signal, core.stopping]);
    return object;
  } catch (error) {
    caller.throwIfAborted();
    throw refusal(
      request,
      `admission plugin "${name}" denied the request: ${types.isNativeError(error) ? error.message : messageOf(error)}`,
    );
  }
}

export function addPlugins(core: Core, admission: ServerOptions['admission']): void {
  const chain = core.use(admissionChain);
  for (const [at, plugin] of asList(admission?.mutate).entries()) {
    const name = plugin.name || `mutate[${at}]`;
    async function mutate(request: AdmissionRequest): Promise<void> {
      const object = await call(core, name, plugin, request);
      if (!object || request.operation === 'CONNECT') return;
      try {
        request.object = request.decode(parseJson(stringifyJson(object)));
      } catch (error) {
        throw internalError(`admission plugin "${name}" left an object that cannot be read: ${messageOf(error)}`);
      }
    }
    chain.append(name, { mutate });
  }
  for (const [at, plugin] of asList(admission?.validate).entries()) {
    const name = plugin.name || `validate[${at}]`;
    chain.append(name, { validate: async (request) => void (await call(core, name, plugin, request)) });
  }
}
