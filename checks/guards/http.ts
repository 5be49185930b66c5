// How a request is read and routed, the proxy's address checks, and calls that leave the server.
import type { Guarded } from './guard.ts';

const HTTP1 = ['http/http1'];
const ROUTING = ['http/routing'];
const OUTGOING = ['http/outgoing'];

export const HTTP: readonly Guarded[] = [
  {
    file: 'rest/router.ts',
    tests: ROUTING,
    guards: [
      [
        'a verb in the path opens only a watch',
        "if (pathVerb) return !endpoint && exchange.method === 'GET' && resource.verbs.includes(verb);",
        '',
      ],
      ['an untidy path is not served', 'if (!exchange.info.isRoutable)', 'if (false)'],
      ['a cluster-wide kind is in no namespace', "namespace === '' : isInNamespace", "namespace === '' : false"],
    ],
  },
  {
    file: 'http/malformed.ts',
    tests: [...HTTP1, ...ROUTING],
    guards: [
      ['a target is well-formed', 'if (exchange.hasMalformedTarget)', 'if (false)'],
      ['there is one Host', "|| exchange.headerValues('host').length > 1", ''],
      ['a Host is well-formed', "!HOST.test(exchange.header('host') ?? '') ||", ''],
      ['a body is in no other coding', "coding.toLowerCase() === 'chunked'", 'true'],
      ['a delete loses no parameter', "method === 'DELETE' ||", ''],
      ['a dry run is not lost', "pair.includes('dryRun')", 'false'],
    ],
  },
  {
    file: 'http/h1/server.ts',
    tests: [...HTTP1, 'http/limits'],
    guards: [
      ['no header is dropped', 'server.maxHeadersCount = 0;', ''],
      ['headers have a size', 'maxHeaderSize: MAX_HEADER_BYTES', 'maxHeaderSize: 2 * MAX_HEADER_BYTES'],
      ['nothing follows an offer to upgrade', 'if (request.offersUpgrade) response.shouldKeepAlive = false;', ''],
      ['a stranger is not asked for its body', "server.on('checkContinue', serve);", ''],
    ],
  },
  {
    file: 'http/h1/request.ts',
    tests: HTTP1,
    guards: [
      ['an upgrade loses no body', '&& !declaresBody(this)', ''],
      ['an upgrade waits for earlier replies', '&& connectionOn(this.socket).isIdle', ''],
    ],
  },
  {
    file: 'http/h1/connection.ts',
    tests: HTTP1,
    guards: [
      ['requests are served in turn', 'if (response.socket) begin();', 'if (true) begin();'],
      ['reading stops behind many requests', 'const MAX_OWED = 8;', 'const MAX_OWED = 8000;'],
      ['a refusal waits for earlier replies', '|| (this.#owed > 0 && this.#current?.request.complete !== false)', ''],
    ],
  },
  {
    file: 'http/listener.ts',
    tests: HTTP1,
    guards: [
      ['no renegotiation', '| cryptoConstants.SSL_OP_NO_RENEGOTIATION', ''],
      ['no resumption', '| cryptoConstants.SSL_OP_NO_TICKET', ''],
    ],
  },
  {
    file: 'features/observe/metrics/requests.ts',
    tests: ['http/strangers'],
    guards: [['a refused request makes no series', 'if (!exchange.isAuthorized) return;', '']],
  },
  {
    file: 'kinds/proxy/proxyable.ts',
    tests: ['kinds/proxy/proxyable'],
    guards: [
      ['an address is canonical', 'family === 0 ||', ''],
      ...[
        '0.0.0.0/32',
        '127.0.0.0/8',
        '169.254.0.0/16',
        '224.0.0.0/4',
        '255.255.255.255/32',
        '::/127',
        'fe80::/10',
        'ff00::/8',
      ].map((network) => [`${network} is refused`, `'${network}'`, "'198.51.100.0/24'"] as const),
    ],
  },
  {
    file: 'kinds/proxy/resource-proxy.ts',
    tests: ['kinds/proxy/resources'],
    guards: [
      ["a pod's address is checked", "checkProxyable(status.podIPs?.[0]?.ip ?? '')", "status.podIPs?.[0]?.ip ?? ''"],
      ["an endpoint's address is checked", 'checkProxyable(chosen.address.ip)', 'chosen.address.ip'],
      ["a node's address is checked", 'checkProxyable(entry.address)', 'entry.address'],
      ['an endpoint names a pod', "targetRef?.kind !== 'Pod'", '!targetRef'],
      ["an endpoint has its pod's address", 'own.ip === ip', 'true'],
      ['the scheme is HTTP', "|| !['', 'http', 'https'].includes(scheme)", ''],
      ['a port is a port', '&& Number(port) < 65_536', ''],
      ['the method is a usual one', '!METHODS.includes(exchange.method)', 'false'],
      ["only a kubelet gets the server's certificate", 'port && portNumberOf(port) !== kubelet.port', 'false'],
    ],
  },
  {
    file: 'kinds/proxy/forward.ts',
    tests: ['kinds/proxy/site'],
    guards: [['no identity is passed on', 'isIdentityHeader(flags, name) ||', '']],
  },
  {
    file: 'config/trust.ts',
    tests: OUTGOING,
    guards: [
      ['a certificate is verified', 'rejectUnauthorized: !skipsVerification', 'rejectUnauthorized: false'],
      ['a common name is no host name', 'checkServerIdentity: checkNames,', ''],
      [
        'given authorities stand alone',
        'ca || skipsVerification ? contextFor(ca || [], pair)',
        'ca ? contextFor([ca, ...hostAuthorities(process.env)], pair)',
      ],
      ["the host's store counts", 'hasStore ? own : tls.rootCertificates', 'tls.rootCertificates'],
      ['an intermediate is enough', 'allowPartialTrustChain: true', 'allowPartialTrustChain: false'],
    ],
  },
  {
    file: 'http/client/call.ts',
    tests: OUTGOING,
    guards: [
      ['no token without TLS', "url.protocol === 'https:' &&", ''],
      ['no token for another origin', 'url.origin === target.url.origin', 'true'],
      ['redirects end', 'redirects === MAX_REDIRECTS - 1', 'redirects === 20'],
    ],
  },
  {
    file: 'http/client/http2-session.ts',
    tests: OUTGOING,
    guards: [
      ['a silent node is given up', 'if (++silentTicks === 3) this.destroy();', 'if (++silentTicks === 3);'],
      ['a reset stream is not whole', 'stream.rstCode ? breakOff() : body.end()', 'body.end()'],
    ],
  },
];
