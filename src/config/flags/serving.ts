import { address, choice, decimal, duration, integer, list, path, repeated, text, toggle, withoutEffect } from '../flag.ts';

export const serving = {
  'bind-address': address('0.0.0.0', 'The address to listen on. 0.0.0.0 and :: both mean every IPv4 and IPv6 address.'),
  'secure-port': integer(6443, 'The port that serves HTTPS. 0 picks a free one.', 65_535),
  'advertise-address': address(
    '',
    "The address at which the cluster reaches this server. By default the bind address, or else the host's own.",
  ),
  'external-hostname': text('', 'The host name in URLs that the server hands out, such as that of its token keys.'),
  'cert-dir': {
    ...path('Where a self-signed certificate is kept when --tls-cert-file is not given.'),
    default: '/var/run/kubernetes',
  },
  'tls-cert-file': path('The serving certificate in PEM, followed by its intermediates. Reloaded when it changes.'),
  'tls-private-key-file': path('The private key of --tls-cert-file. Reloaded when it changes.'),
  'tls-sni-cert-key': repeated(
    'A certificate for particular host names: cert.pem,key.pem or cert.pem,key.pem:a.example,*.b.example.',
  ),
  'tls-min-version': choice(
    '',
    ['VersionTLS10', 'VersionTLS11', 'VersionTLS12', 'VersionTLS13'],
    'The oldest TLS version accepted; 1.2 by default.',
  ),
  'tls-cipher-suites': list([], 'The cipher suites allowed up to TLS 1.2, by their IANA names.'),
  'tls-curve-preferences': list([], 'The key exchanges allowed, by their IANA numbers, such as 29 for X25519 and 23 for P-256.'),
  'disable-http2-serving': toggle(false, 'Serve HTTP/1.1 only.'),
  'http2-max-streams-per-connection': integer(0, 'How many requests one HTTP/2 connection may have open. 0 means the default.'),
  'goaway-chance': decimal(
    0,
    'The share of HTTP/2 requests, at most 0.02, that tell the client to reconnect, so that load spreads over servers.',
    0.02,
  ),
  'cors-allowed-origins': list([], 'Regular expressions for the origins of web pages that may call the API.'),
  'strict-transport-security-directives': list(
    [],
    'The directives of the Strict-Transport-Security header, such as max-age=31536000,preload.',
  ),
  'request-timeout': duration('1m', 'How long a request may take, unless it is a watch or a stream.'),
  'min-request-timeout': integer(
    1800,
    'A watch with no time-out of its own ends after between this many seconds and twice as many.',
  ),
  'livez-grace-period': withoutEffect(
    duration('0', 'For this long after start, /livez passes although start-up has not finished.'),
    'the server listens only once it has started',
  ),
  'shutdown-delay-duration': duration('0', 'After SIGTERM, keep serving for this long while /readyz fails.'),
  'shutdown-send-retry-after': toggle(false, 'While open requests finish at shutdown, answer new ones with 429 and Retry-After.'),
  'shutdown-watch-termination-grace-period': withoutEffect(
    duration('0', 'How long watches may take to drain at shutdown.'),
    'watches are always closed cleanly at shutdown',
  ),
  'permit-address-sharing': withoutEffect(toggle(false, 'Bind with SO_REUSEADDR.'), 'Node always binds with SO_REUSEADDR'),
  'permit-port-sharing': {
    ...toggle(false, 'Bind with SO_REUSEPORT, so that several servers can share the port. It needs Node 24.'),
    problem: () => (Number.parseInt(process.versions.node, 10) >= 24 ? undefined : 'it needs Node 24 or later'),
  },
};
