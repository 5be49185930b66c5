// Renews a leader's lease and answers each message with what it has seen so far. It is a process of its own, since
// making the load holds the event loop of the soak for longer than the server may.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe } from '../../faults/drill.mjs';
import { leader } from '../../faults/identities.mjs';
import { connect } from '../../harness/client.mjs';

export interface Renewals {
  longestMs: number;
  failure?: string;
}

const server = JSON.parse(process.argv[2] as string);
const admin = connect(server);
const renew = await leader({
  server,
  client: (identity: object) => connect(server, identity),
  call: async (method: string, path: string, body: object) => (await admin.request(method, path, { body } as object)).body,
});
const seen: Renewals = { longestMs: 0 };
process.on('message', () => process.send?.(seen)).on('disconnect', () => process.exit());
await renew();
for (;;) {
  const reply = await renew();
  seen.longestMs = Math.max(seen.longestMs, reply.ms);
  if (reply.status !== 200) seen.failure ??= describe(reply);
  await sleep(50);
}
