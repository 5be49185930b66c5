import { createSecureContext, type SecureContextOptions, type SecureVersion } from 'node:tls';
import { ConfigurationError } from '../base/errors.ts';
import { getMember } from '../base/json.ts';
import type { Logger } from '../base/log/logger.ts';
import type { Flags } from './flags.ts';

/** As in Go, these are always on. */
const TLS_13 = ['TLS_AES_128_GCM_SHA256', 'TLS_AES_256_GCM_SHA384', 'TLS_CHACHA20_POLY1305_SHA256'];

// IANA's names, and OpenSSL's, best first.
const DEFAULT: Readonly<Record<string, string>> = {
  TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256: 'ECDHE-ECDSA-AES128-GCM-SHA256',
  TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256: 'ECDHE-RSA-AES128-GCM-SHA256',
  TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384: 'ECDHE-ECDSA-AES256-GCM-SHA384',
  TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384: 'ECDHE-RSA-AES256-GCM-SHA384',
  TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256: 'ECDHE-ECDSA-CHACHA20-POLY1305',
  TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256: 'ECDHE-RSA-CHACHA20-POLY1305',
  TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA: 'ECDHE-ECDSA-AES128-SHA',
  TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA: 'ECDHE-RSA-AES128-SHA',
  TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA: 'ECDHE-ECDSA-AES256-SHA',
  TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA: 'ECDHE-RSA-AES256-SHA',
};
const WEAK: Readonly<Record<string, string>> = {
  TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256: 'ECDHE-ECDSA-AES128-SHA256',
  TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256: 'ECDHE-RSA-AES128-SHA256',
  TLS_RSA_WITH_AES_128_GCM_SHA256: 'AES128-GCM-SHA256',
  TLS_RSA_WITH_AES_256_GCM_SHA384: 'AES256-GCM-SHA384',
  TLS_RSA_WITH_AES_128_CBC_SHA256: 'AES128-SHA256',
  TLS_RSA_WITH_AES_128_CBC_SHA: 'AES128-SHA',
  TLS_RSA_WITH_AES_256_CBC_SHA: 'AES256-SHA',
};
const BROKEN = /^TLS_(ECDHE_ECDSA|ECDHE_RSA|RSA)_WITH_(RC4_128|3DES_EDE_CBC)_SHA$/;
const KNOWN = { ...DEFAULT, ...WEAK };

const VERSIONS: Readonly<Record<string, SecureVersion>> = {
  VersionTLS10: 'TLSv1',
  VersionTLS11: 'TLSv1.1',
  VersionTLS13: 'TLSv1.3',
};

function chosenSuites(given: readonly string[], log: Logger): string[] {
  const names = given.map((name) => name.replace(/POLY1305$/, 'POLY1305_SHA256'));
  for (const suite of names) {
    if (BROKEN.test(suite)) log.warn('A broken cipher suite is never offered', { suite });
    else if (Object.hasOwn(WEAK, suite)) log.warn('A weak cipher suite is in use', { suite });
    else if (!getMember(DEFAULT, suite) && !TLS_13.includes(suite)) {
      throw new ConfigurationError(`--tls-cipher-suites: there is no cipher suite ${JSON.stringify(suite)}`);
    }
  }
  return Object.entries(KNOWN).flatMap(([name, opensslName]) => (names.includes(name) ? opensslName : []));
}

const CURVES: Readonly<Record<string, string>> = {
  23: 'P-256',
  24: 'P-384',
  25: 'P-521',
  29: 'X25519',
  4587: 'SecP256r1MLKEM768',
  4588: 'X25519MLKEM768',
  4589: 'SecP384r1MLKEM1024',
};

function chosenCurves(ids: readonly string[], log: Logger): string {
  const offered = [...new Set(ids)].flatMap((id) => {
    const ecdhCurve = getMember(CURVES, id.trim());
    if (!ecdhCurve)
      throw new ConfigurationError(`--tls-curve-preferences: ${id} is not one of ${Object.keys(CURVES).join(', ')}`);
    try {
      createSecureContext({ ecdhCurve });
      return ecdhCurve;
    } catch {
      log.warn('This release of Node cannot offer a key exchange', { curve: ecdhCurve });
      return [];
    }
  });
  if (offered.length === 0)
    throw new ConfigurationError('--tls-curve-preferences: this Node offers none of them. Use Node 24, or add 29');
  return offered.join(':');
}

/** What --tls-min-version, --tls-cipher-suites and --tls-curve-preferences mean to OpenSSL. */
export function protocolOptions(flags: Flags, log: Logger): SecureContextOptions {
  const given = flags['tls-cipher-suites'];
  const suites = given.length > 0 ? chosenSuites(given, log) : Object.values(DEFAULT);
  const minVersion = suites.length === 0 ? 'TLSv1.3' : (VERSIONS[flags['tls-min-version']] ?? 'TLSv1.2');
  // OpenSSL speaks the versions before 1.2 only at its lowest security level.
  const level = minVersion < 'TLSv1.2' ? ['@SECLEVEL=0'] : [];
  const curves = flags['tls-curve-preferences'];
  return {
    ...(curves.length > 0 && { ecdhCurve: chosenCurves(curves, log) }),
    minVersion,
    ciphers: [...TLS_13, ...suites, ...level].join(':'),
    honorCipherOrder: true,
  };
}
