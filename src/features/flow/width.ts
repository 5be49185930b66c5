import type { Exchange } from '../../http/exchange.ts';
import type { Core } from '../../rest/core.ts';
import type { Allowance } from './level.ts';

const OBJECTS_PER_SEAT = 100;
const MAX_SHARE_OF_LEVEL = 0.15;

/** How many objects a request goes through, at most. */
function objectsRead({ catalog, objects }: Core, { info, query }: Exchange): number {
  const resource = catalog.find(info.group, info.version, info.resource);
  if (!resource?.isStored) return 1;
  const { size } = objects.view(resource.id);
  const limit = Number(query.get('limit'));
  const isPaged = limit > 0 && query.get('resourceVersion') !== '0' && !query.get('labelSelector') && !query.get('fieldSelector');
  return isPaged ? Math.min(size, limit) : size;
}

/** A request takes one seat, and one that goes through a collection takes more, but never so many that one flow fills its level. */
export function seatsFor(core: Core, exchange: Exchange, { nominal, queuing, isExempt }: Allowance): number {
  const { verb, name } = exchange.info;
  if (isExempt || name || (verb !== 'list' && verb !== 'deletecollection')) return 1;
  const widest = Math.min(Math.ceil(nominal * MAX_SHARE_OF_LEVEL), Math.floor(nominal / (queuing?.handSize ?? 1)));
  return Math.max(1, Math.min(widest, Math.ceil(objectsRead(core, exchange) / OBJECTS_PER_SEAT)));
}
