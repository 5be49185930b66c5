// How a request's line and headers are read, and where there is a route. Nothing here has an address that could be dialled.
import { readFileSync } from 'node:fs';
import tls from 'node:tls';

export const sharedNamespace = 'reading';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS', 'TRACE'];
const CORE = '/api/v1/namespaces/reading';
const MAPS = `${CORE}/configmaps`;
const CUSTOM = '/apis/example.test/v1';
const ADMIN = 'Authorization: Bearer admin-token';

export async function prepare({ quietly, eventually }) {
  await quietly.post(`${CORE}/pods`, { metadata: { name: 'web' }, spec: { containers: [{ name: 'c', image: 'i' }] } });
  await quietly.post(MAPS, { metadata: { name: 'one', labels: { a: 'b' } } });
  await quietly.post('/api/v1/nodes', { metadata: { name: 'node' } });
  const schema = { openAPIV3Schema: { type: 'object' } };
  const versions = [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} } }];
  await quietly.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'boats.example.test' },
    spec: { group: 'example.test', scope: 'Namespaced', names: { plural: 'boats', kind: 'Boat' }, versions },
  });
  const boat = { apiVersion: 'example.test/v1', kind: 'Boat', metadata: { name: 'one' } };
  await eventually('boats', async () => (await quietly.post(`${CUSTOM}/namespaces/reading/boats`, boat)).status === 201);
}

/** Sends the text, and gives what came back until `count` replies have begun or the server has closed. */
function exchange({ server }, text, count = 1) {
  return new Promise((resolve) => {
    const ca = readFileSync(server.pki.ca.cert);
    const socket = tls.connect({ host: '127.0.0.1', port: server.port, ca, ALPNProtocols: ['http/1.1'] });
    let reply = '';
    const statuses = () => [...reply.matchAll(/HTTP\/1\.[01] (\d{3}) /g)].map(([, status]) => Number(status));
    socket.setTimeout(3000, () => socket.destroy());
    socket.on('data', (chunk) => {
      reply += chunk;
      if (statuses().length >= count) socket.setTimeout(30);
    });
    socket.on('error', () => {}).on('close', () => resolve({ statuses: statuses(), reply }));
    socket.write(text, 'latin1');
  });
}

const message = (line, headers = [ADMIN], body = '') =>
  [`${line} HTTP/1.1`, 'Host: localhost', ...headers, '', body].join('\r\n');
const withBody = (line, headers, object) => {
  const body = JSON.stringify(object);
  return message(line, [...headers, 'Content-Type: application/json', `Content-Length: ${body.length}`], body);
};

/** A body that no verb accepts keeps each write from changing anything. */
const routesOf = (...paths) =>
  async function sweep(t) {
    for (const path of paths) {
      const answers = await Promise.all(
        METHODS.map(async (method) => {
          const asked = await exchange(t, withBody(`${method} ${path}`, [ADMIN], 7));
          const { reply } = await exchange(t, withBody(`${method} ${path}`, [ADMIN, 'Impersonate-User: nobody'], 7));
          const [, named, access] = /"message":"(?:\S+( \S+)? is )?forbidden: User \\"nobody\\" (.*?)",/.exec(reply) ?? [];
          // Each server words and numbers its complaint about that body in its own way.
          const status = [400, 415, 422, 500].includes(asked.statuses[0]) ? 'routed' : asked.statuses[0];
          return [method, `${status}, authorized as${named ?? ''} ${access}`];
        }),
      );
      t.record(path, Object.fromEntries(answers));
    }
  };

const TAILS = [
  '',
  '/',
  '/web',
  '/web/',
  '/web/status',
  '/web/status/x',
  '/web/proxy',
  '/web/proxy/a',
  '/web/exec',
  '/web/log',
  '/web/x',
];
const under = (base, tails = TAILS) => tails.map((tail) => base + tail);

const replyTo = (cases) => async (t) => {
  for (const [what, text, count] of cases) t.record(what, (await exchange(t, text, count)).statuses.join());
};

const WHO = 'POST /apis/authentication.k8s.io/v1/selfsubjectreviews';
const OFFER = ['Connection: Upgrade', 'Upgrade: h2c'];
const CHUNKED = ['Content-Type: application/json', 'Transfer-Encoding: chunked'];
const DRY = `POST ${MAPS}?dryRun=All`;
const chunks = (name, trailers = '') => {
  const body = JSON.stringify({ metadata: { name } });
  return `${body.length.toString(16)}\r\n${body}\r\n0\r\n${trailers}\r\n`;
};

export default {
  'the routes of pods': routesOf(...under(`${CORE}/pods`)),
  'the routes of pods under watch': routesOf(...under('/api/v1/watch/namespaces/reading/pods')),
  'the routes of pods under proxy': routesOf(...under('/api/v1/proxy/namespaces/reading/pods', ['', '/web', '/web/proxy/a'])),
  'the routes of pods in no namespace': routesOf(...under('/api/v1/pods', ['', '/web', '/web/proxy/a']), '/api/v1/watch/pods'),
  'the routes of nodes': routesOf(
    ...['/api/v1', '/api/v1/watch', '/api/v1/namespaces/reading'].flatMap((base) =>
      under(`${base}/nodes`, ['/node', '/node/status', '/node/proxy/a']),
    ),
  ),
  'the routes of namespaces': routesOf(
    ...['/api/v1', '/api/v1/watch'].flatMap((base) =>
      under(`${base}/namespaces`, [
        '',
        '/reading',
        '/reading/status',
        '/reading/finalize',
        '/reading/status/x',
        '/reading/namespaces',
        '/reading/namespaces/reading',
        '/reading/namespaces/default',
      ]),
    ),
  ),
  'the routes of custom resources': routesOf(
    ...under(`${CUSTOM}/namespaces/reading/boats`, ['/one/status', '/one/scale', '/one/proxy/a']),
    ...under(`${CUSTOM}/watch/namespaces/reading/boats`, ['/one/status', '/one/scale', '/one/proxy/a']),
    ...under(`${CUSTOM}/boats`, ['', '/one']),
  ),
  'paths with empty, escaped and dotted segments': routesOf(
    ...['/api/v1/watch/watch/pods', '/api/v1//pods', '/api//v1/pods', '//api/v1/pods', '/apis//v1/pods'],
    ...[`${CORE}//pods`, `${CORE}/pods//`],
    ...[
      `${CORE}/pods/web//status`,
      `${CORE}/pods/web//proxy/a`,
      `${CORE}/pods/web%2Fstatus`,
      `${CORE}/pods%2Fweb`,
      `${CORE}/p%6Fds/web`,
    ],
    ...[
      `${CORE}/pods/..`,
      `${CORE}/pods/../configmaps`,
      `${CORE}/pods/web/../web`,
      `${CORE}/pods/./web`,
      `${CORE}/pods/web%252F`,
    ],
    ...[`${CORE}/pods/%zz`, `${CORE}/pods/web#x`, `${CORE}/pods/caf%C3%A9`],
    ...[
      '/healthz/../api/v1/pods',
      '/version/../api/v1/pods',
      '/version/..',
      '/version//',
      '/healthz/',
      '/./version',
      '/api/v1/../v1/pods',
      '/apis/../api/v1/pods',
    ],
    ...[`${CUSTOM}/namespaces//boats`, `${CUSTOM}/namespaces/reading/boats//status`],
  ),

  async 'queries that Go reads in its own way'(t) {
    const queries = [
      'labelSelector=a=c;x',
      'labelSelector=a%zz',
      'x;y=1&labelSelector=a=c',
      'labelSelector=a=c&labelSelector=a=b',
    ];
    queries.push(
      'labelSelector=a+in+(c)',
      'labelSelector=a=c#x',
      '?labelSelector=a=c',
      'label%53elector=a=c',
      'labelSelector=%ff',
    );
    for (const query of queries) {
      const { statuses, reply } = await exchange(t, message(`GET ${MAPS}?${query}`));
      t.record(query, [statuses, reply.includes('"name":"one"')]);
    }
  },

  'what a list is authorized for': routesOf(
    ...['fieldSelector=metadata.name=one', 'fieldSelector=metadata.name=one&fieldSelector='].map((query) => `${MAPS}?${query}`),
    ...['watch=&timeoutSeconds=1', 'watch=no&limit=x', 'watch=0&watch=1'].map((query) => `${MAPS}?${query}`),
    '/api/v1/watch/namespaces/reading/configmaps?fieldSelector=metadata.name=one',
  ),

  'request lines': replyTo([
    ['an absolute target', message(`GET https://elsewhere.test${MAPS}?limit=1`)],
    ['an absolute target in capitals, with a user', message(`GET HTTP://me@elsewhere.test${MAPS}`)],
    ['an absolute target with no path', message('GET https://elsewhere.test')],
    ['an absolute target with only a query', message('GET https://elsewhere.test?a=/api/v1/x')],
    ['no slash', message('GET version')],
    ['a star', message('OPTIONS *', [])],
    ['a star for GET', message('GET *')],
    ['HTTP/1.0', `GET /version HTTP/1.0\r\n\r\n`],
    ['no Host', `GET /version HTTP/1.1\r\n\r\n`],
    ['two Hosts', message('GET /version', ['Host: other'])],
    ['a bad Host', 'GET /version HTTP/1.1\r\nHost: a b\r\n\r\n'],
    ['a strange expectation', message('GET /version', ['Expect: much'])],
  ]),

  'bodies and their framing': replyTo([
    ['chunks', message(DRY, [ADMIN, ...CHUNKED], chunks('a'))],
    ['chunks with an upgrade offered', message(DRY, [ADMIN, ...CHUNKED, ...OFFER], chunks('a'))],
    ['a trailer that names another user', message(DRY, [ADMIN, ...CHUNKED], chunks('a', 'Impersonate-User: nobody\r\n'))],
    ['another coding', message(DRY, [ADMIN, 'Content-Type: application/json', 'Transfer-Encoding: gzip, chunked'], chunks('a'))],
    ['two lengths', message(DRY, [ADMIN, 'Content-Length: 2', 'Content-Length: 3'], '{} ')],
    ['an expectation', withBody(DRY, [ADMIN, 'Expect: 100-continue'], { metadata: { name: 'a' } }), 2],
    ['an expectation from a stranger', withBody(DRY, ['Expect: 100-continue'], { metadata: { name: 'a' } })],
  ]),

  'pipelined requests': replyTo([
    [
      'a create, a get, a delete and a get',
      [
        withBody(`POST ${MAPS}`, [ADMIN], { metadata: { name: 'p' } }),
        ...['GET', 'DELETE', 'GET'].map((method) => message(`${method} ${MAPS}/p`)),
      ].join(''),
      4,
    ],
    ['an upgrade behind a write', withBody(DRY, [ADMIN], { metadata: { name: 'a' } }) + message('GET /version', OFFER), 2],
    ['nonsense behind a write', `${withBody(DRY, [ADMIN], { metadata: { name: 'a' } })}nonsense\r\n\r\n`, 2],
    [
      'behind a last request',
      withBody(DRY, [ADMIN, 'Connection: close'], { metadata: { name: 'a' } }) + message('GET /version'),
      2,
    ],
    ['three hundred', message(`GET ${MAPS}/one`).repeat(300), 300],
  ]),

  async 'repeated and odd headers'(t) {
    const sets = [
      [ADMIN, 'Authorization: Bearer wrong'],
      ['Authorization: Bearer wrong', ADMIN],
      [ADMIN, 'Impersonate-User: first', 'Impersonate-User: second'],
      [ADMIN, 'Impersonate-User:', 'Impersonate-User: second'],
      [ADMIN, 'Impersonate-User: a, b', 'Impersonate-Group: c, d'],
      [ADMIN, 'Impersonate_User: other'],
      [ADMIN, 'Connection: Impersonate-User', 'Impersonate-User: other'],
      [
        ADMIN,
        'Impersonate-User: a',
        'Impersonate-Extra-A%2Fb: 1',
        'Impersonate-Extra-%zz%41: 2',
        'Impersonate-Extra-__proto__: 3',
      ],
      ['Authorization: Bearer admin-token\xa0'],
      ['Authorization: Bearer\tadmin-token'],
      [ADMIN, 'Content-Type: text/plain'],
    ];
    for (const headers of sets) {
      const { statuses, reply } = await exchange(t, withBody(WHO, headers, {}));
      t.record(headers.join(' | '), [statuses, JSON.parse(/"userInfo":(\{.*\})\}\}/.exec(reply)?.[1] ?? 'null')]);
    }
  },
};
