import { type Server, startServer } from 'pinnace';

test('ts-jest checks and runs it', async () => {
  await using server: Server = await startServer();
  expect(server.kubeconfig.contexts).toStrictEqual([{ name: expect.any(String), context: expect.any(Object) }]);
  // @ts-expect-error The types know the options.
  await expect(startServer({ crd: 'x' })).rejects.toThrow('options.crd is unknown');
});
