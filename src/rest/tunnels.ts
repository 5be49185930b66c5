import type { Tunnels } from '../http/client/dial.ts';

/** For `core.use`: the tunnels of --egress-selector-config-file. They are filled in before any other part starts. */
export const tunnels = (): Tunnels => ({});
