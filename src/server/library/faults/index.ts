// `server.faults`.
import { ApiError, conflict } from '../../../base/errors.ts';
import type { Exchange } from '../../../http/exchange.ts';
import type { Core } from '../../../rest/core.ts';
import { ROOT } from '../../../storage/cache/cache.ts';
import { aDuration, anInteger, aString, asList, members } from '../checks.ts';
import type { Faults, RequestMatch } from '../types.ts';
import type { Injector } from './injector.ts';
import { isNamed, matchChecks, matches } from './match.ts';

const MODIFIED = 'the object has been modified; please apply your changes to the latest version and try again';
const REASONS: Readonly<Record<number, string>> = {
  400: 'BadRequest',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'NotFound',
  405: 'MethodNotAllowed',
  406: 'NotAcceptable',
  409: 'Conflict',
  410: 'Expired',
  413: 'RequestEntityTooLarge',
  415: 'UnsupportedMediaType',
  422: 'Invalid',
  429: 'TooManyRequests',
  500: 'InternalError',
  503: 'ServiceUnavailable',
  504: 'Timeout',
};

async function expireHistory({ catalog }: Core, { resource: names }: RequestMatch): Promise<void> {
  const resources = catalog.resources().filter((resource) => !names || asList(names).some((name) => isNamed(resource, name)));
  for (const cache of new Set(resources.map((resource) => resource.cache))) {
    // The latest revision can always be watched from, so there must be one that no client has seen.
    const key = `${ROOT}pinnace/expiry-${crypto.randomUUID()}`;
    await cache.commit([{ key, value: Buffer.of(0), expectedRevision: 0 }]);
    await cache.commit([{ key, value: undefined, expectedRevision: cache.record(key)?.revision ?? 0 }]);
    const collections = resources.filter((resource) => resource.cache === cache).map(({ collection }) => collection);
    for (const collection of new Set(collections)) collection.forgetHistory(cache.revision);
    await cache.store.compact(cache.revision);
  }
}

export function faultsOf(core: Core, injector: Injector): Faults {
  const match = matchChecks(core.catalog);
  const fault = { ...match, times: anInteger(1) };
  return {
    delay(options) {
      members({ ...fault, milliseconds: aDuration }, ['milliseconds'])(options, 'faults.delay');
      return injector.add(options, { type: 'delay', milliseconds: options.milliseconds });
    },

    error(options = {}) {
      members({ ...fault, code: anInteger(400, 599), message: aString, retryAfterSeconds: anInteger(1) })(
        options,
        'faults.error',
      );
      const { code = 500, message = 'the test has injected this error', retryAfterSeconds } = options;
      const details = retryAfterSeconds ? { retryAfterSeconds } : undefined;
      return injector.add(options, { type: 'error', errorFor: () => new ApiError(code, REASONS[code] ?? '', message, details) });
    },

    conflict(options = {}) {
      members(fault)(options, 'faults.conflict');
      const errorFor = ({ info }: Exchange): ApiError => conflict(info, info.name, MODIFIED);
      return injector.add({ ...options, verb: options.verb ?? ['update', 'patch'] }, { type: 'error', errorFor });
    },

    stallStorage(options = {}) {
      members(fault)(options, 'faults.stallStorage');
      return injector.add(options, { type: 'stall' });
    },

    dropWatches(options = {}) {
      members(match)(options, 'faults.dropWatches');
      const dropped = [...injector.watches].filter((exchange) => matches(options, exchange));
      for (const exchange of dropped) {
        injector.watches.delete(exchange);
        exchange.reset();
      }
      return dropped.length;
    },

    async expireHistory(options = {}) {
      members({ resource: match.resource })(options, 'faults.expireHistory');
      await expireHistory(core, options);
    },

    clear: () => injector.clear(),
  };
}
