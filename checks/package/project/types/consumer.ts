import { type Server, type Snapshot, startServer } from 'pinnace';

export async function use(): Promise<string> {
  await using server: Server = await startServer({ snapshot: new URL('file:///saved') });
  const snapshot: Snapshot = await server.snapshot();
  await snapshot.save('saved');
  // @ts-expect-error The types know the options.
  await startServer({ crd: 'x' });
  return server.url;
}
