import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { json } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createAuthority, issueCertificate } from '../../../src/config/pki/certificates.ts';
import { CONFIG_MAPS, configMap, named, serve, WIDGETS, widget, widgets } from './support.ts';

describe('plugins', () => {
  test('they change, warn of and refuse built-in and custom objects', async () => {
    function stamp({ object, user, resource, warn }) {
      if (object) object.metadata.labels = { by: user.name, kind: object.kind };
      warn(`saw ${resource}`);
    }
    async function keepForever({ operation, oldObject, object }) {
      if (object) object.metadata.labels.by = 'a validating plugin';
      if (operation === 'DELETE') throw new Error(`${oldObject.metadata.name} must stay`);
    }
    const { api } = await serve({ crds: widgets(), admission: { mutate: [stamp], validate: [keepForever] } });
    expect((await api.post(CONFIG_MAPS, named('a'))).body.metadata.labels).toEqual({ by: 'admin', kind: 'ConfigMap' });
    const { body, headers } = await api.post(WIDGETS, widget('w'));
    expect([body.metadata.labels.kind, headers.warning]).toEqual(['Widget', '299 - "saw widgets.example.com"']);
    const refused = await api.delete(`${WIDGETS}/w`);
    expect([refused.status, refused.body.message]).toEqual([
      403,
      expect.stringMatching(/"keepForever" denied the request: w must stay/),
    ]);
  });

  test('what a plugin leaves is decoded and validated', async () => {
    const changes = { typed: { data: { a: 1 } }, invalid: { data: { 'a b': '' } } };
    const { api } = await serve({ admission: { mutate: [({ object, name }) => Object.assign(object, changes[name])] } });
    expect((await api.post(CONFIG_MAPS, named('typed'))).body.message).toMatch(
      /"mutate\[0\]" left an object that cannot be read/,
    );
    expect((await api.post(CONFIG_MAPS, named('invalid'))).status).toBe(422);
  });

  test('one that never answers does not keep the server from stopping', async () => {
    let calls = 0;
    const { server, api } = await serve({ admission: { validate: [() => new Promise(() => calls++)] } });
    const creating = api.post(CONFIG_MAPS, named('a'));
    await expect.poll(() => calls).toBe(1);
    await server.stop();
    expect((await creating).status).toBe(403);
  });
});

describe('webhooks', () => {
  async function listen(respond, create = http.createServer) {
    const server = create(async (request, response) => {
      const { request: asked, ...review } = await json(request);
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ ...review, response: { uid: asked.uid, ...respond(asked, request.url) } }));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    return server.address().port;
  }
  const warningOf = (who) => (_, url) => ({ allowed: true, warnings: [`${who} ${url.split('?')[0]}`] });
  const configuration = (...services) => ({
    ...{ apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration', metadata: { name: 'hooks' } },
    webhooks: services.map((name) => ({
      ...{ name: `${name}.example.com`, sideEffects: 'None', admissionReviewVersions: ['v1'] },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }],
      clientConfig: { service: { namespace: 'system', name, path: `/${name}` } },
    })),
  });

  test('each goes to the port of its route, over HTTP or HTTPS', async () => {
    const pair = issueCertificate(createAuthority('unknown'), { commonName: 'other', hosts: ['other.example'] });
    const secure = await listen(warningOf('secure'), (handler) => https.createServer(pair, handler));
    const webhooks = [{ service: 'system/first', port: secure, tls: true }, { port: await listen(warningOf('plain')) }];
    const { server, api } = await serve({ manifests: [configuration('first', 'second'), configMap('early')], webhooks });
    const { warning } = (await api.post(CONFIG_MAPS, named('a'))).headers;
    expect(
      String(warning)
        .match(/\w+ \/\w+/g)
        .sort(),
    ).toEqual(['plain /second', 'secure /first']);

    const copy = await serve({ snapshot: await server.snapshot(), webhooks: { port: await listen(() => ({ allowed: false })) } });
    expect((await copy.api.post(CONFIG_MAPS, named('b'))).body.message).toMatch(/denied the request/);
  });

  test('a conversion webhook does too', async () => {
    const definition = widgets();
    definition.spec.versions.push({ ...definition.spec.versions[0], name: 'v2', storage: false });
    const clientConfig = { service: { namespace: 'system', name: 'convert' } };
    definition.spec.conversion = { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } };
    const port = await listen(({ objects, desiredAPIVersion: apiVersion }) => ({
      result: { status: 'Success' },
      convertedObjects: objects.map((object) => ({ ...object, apiVersion, isConverted: true })),
    }));
    const { api } = await serve({ manifests: [definition, widget('w')], webhooks: { port } });
    expect((await api.get(`${WIDGETS.replace('v1', 'v2')}/w`)).body.isConverted).toBe(true);
  });
});
