// OpenAPI v2 and v3. Nothing is loaded or built until a client asks.

import type { Exchange } from '../../http/exchange.ts';
import type { Core } from '../../rest/core.ts';
import { apiDirectory, type Listing } from '../discovery/directory.ts';

type Handler = (exchange: Exchange, listing: Listing) => Promise<void>;

async function loadHandlers(core: Core): Promise<Record<'v2' | 'v3', Handler>> {
  const [{ Sources }, { createV2Handler }, { createV3Handler }] = await Promise.all([
    import('./sources.ts'),
    import('./v2.ts'),
    import('./v3.ts'),
  ]);
  const sources = new Sources(core);
  return { v2: createV2Handler(sources), v3: createV3Handler(sources) };
}

export function serveOpenApi(core: Core): void {
  const serve = (dialect: 'v2' | 'v3') => async (exchange: Exchange) => {
    const handlers = await core.use(loadHandlers);
    await handlers[dialect](exchange, core.use(apiDirectory).current());
  };
  core.routes.add('/openapi/v2', serve('v2'));
  core.routes.add('/openapi/v3', serve('v3'));
  core.routes.addPrefix('/openapi/v3/', serve('v3'));
}
