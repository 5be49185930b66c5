// Keeps an `Extension` for each APIService that names a Service, and tells routing and discovery of them.
import { isEqual } from '../../base/json.ts';
import { SERVICE_NAME_LABEL, SLICES } from '../../kinds/proxy/service-address.ts';
import type { APIService } from '../../model/schema/types/apiregistration-v1.ts';
import type { Core } from '../../rest/core.ts';
import type { Stored } from '../../rest/view.ts';
import { apiDirectory, type Registration } from '../discovery/directory.ts';
import { Extension } from './extension.ts';
import { API_SERVICES } from './kinds/availability.ts';
import { isUsual } from './local-api-services.ts';

/** Never forwarded, or a wrong APIService could not be taken back. */
const OWN_API = 'v1.apiregistration.k8s.io';

export function aggregate(core: Core): void {
  const { objects } = core;
  const services = objects.view<APIService>(API_SERVICES);
  const extensions = new Map<string, Extension>();
  const leaving = new Set<Promise<void>>();

  function publish(): void {
    const registrations = services
      .list()
      .filter((service) => !isUsual(service))
      .map(({ metadata, spec }): Registration => {
        const { group = '', version = '', groupPriorityMinimum: groupPriority, versionPriority } = spec;
        return { group, version, groupPriority, versionPriority, remote: extensions.get(metadata.name ?? '')?.api };
      });
    core.use(apiDirectory).register(registrations);
  }

  function follow(name: string, service: APIService | undefined): void {
    const known = extensions.get(name);
    if (known && service && isEqual(known.spec, service.spec)) {
      known.noteStatus(service);
      return;
    }
    if (known) {
      const stopped = known.stop().finally(() => leaving.delete(stopped));
      leaving.add(stopped);
      extensions.delete(name);
    }
    if (service?.spec.service && name !== OWN_API && !core.stopping.aborted)
      extensions.set(name, new Extension(core, service, publish));
  }

  function checkOnChange(id: string, serviceNameOf: (stored: Stored<unknown>) => string | undefined): void {
    objects.view(id).onChange((...revisions) => {
      for (const extension of extensions.values()) {
        const { namespace, name } = extension.spec.service ?? {};
        if (revisions.some((stored) => stored && stored.namespace === namespace && serviceNameOf(stored) === name))
          extension.checkSoon();
      }
    });
  }

  for (const { name, object } of services.entries()) follow(name, object);
  publish();
  services.onChange((current, previous) => {
    follow((current ?? previous)?.name ?? '', current?.object);
    const [now, before] = [current, previous].map((stored) =>
      stored && !isUsual(stored.object) ? stored.object.spec : undefined,
    );
    if (!isEqual(now, before)) publish();
  });
  checkOnChange('services', ({ name }) => name);
  checkOnChange(SLICES, ({ labels }) => labels?.[SERVICE_NAME_LABEL]);

  core.routes.intercept((exchange) => {
    const { group, version } = exchange.info;
    const extension = extensions.size > 0 ? extensions.get(`${version}.${group}`) : undefined;
    // `a.b` and `v1` would spell the same name as `b` and `v1.a`.
    return extension?.spec.version === version ? extension?.serve(exchange) : undefined;
  });

  core.onStop(async () => {
    await Promise.all([...leaving, ...[...extensions.values()].map((extension) => extension.stop())]);
  });
}
