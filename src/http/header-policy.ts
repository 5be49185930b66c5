// The filters that flags may ask for ahead of authentication: HSTS, CORS and GOAWAY.
import { ConfigurationError, messageOf } from '../base/errors.ts';
import type { Flags } from '../config/flags.ts';
import type { Filter } from './exchange.ts';

const CORS_HEADERS = Object.entries({
  'access-control-allow-methods': 'POST, GET, OPTIONS, PUT, DELETE, PATCH',
  'access-control-allow-headers':
    'Content-Type, Content-Length, Accept-Encoding, X-CSRF-Token, Authorization, X-Requested-With, If-Modified-Since',
  'access-control-expose-headers': 'Date',
  'access-control-allow-credentials': 'true',
});
const MAX_ORIGIN_LENGTH = 1024;

function strictTransportSecurity(directives: readonly string[]): Filter {
  const wrong = directives.find((directive) => !/^(max-age=\d+|includeSubDomains|preload)$/.test(directive.trim()));
  if (wrong !== undefined) {
    throw new ConfigurationError(
      `--strict-transport-security-directives takes max-age=N, includeSubDomains and preload, not ${JSON.stringify(wrong)}`,
    );
  }
  const value = directives.join('; ');
  return (exchange) => exchange.setHeader('strict-transport-security', value);
}

async function crossOrigin(sources: readonly string[]): Promise<Filter> {
  const { RE2JS } = await import('re2js');
  const patterns = sources.map((source) => {
    try {
      if (!/\^|\/\//.test(source) || !/[$:]/.test(source))
        throw new Error("it must pin the host's start with ^ or //, and its end with $ or :");
      return RE2JS.compile(source);
    } catch (error) {
      throw new ConfigurationError(`--cors-allowed-origins: ${JSON.stringify(source)}: ${messageOf(error)}`);
    }
  });
  return (exchange) => {
    const origin = exchange.header('origin');
    if (!origin || origin.length > MAX_ORIGIN_LENGTH || !patterns.some((pattern) => pattern.matcher(origin).find())) return;
    exchange.setHeader('access-control-allow-origin', origin);
    for (const [name, value] of CORS_HEADERS) exchange.setHeader(name, value);
    if (exchange.method === 'OPTIONS') exchange.open(204, {}).end();
  };
}

function goAwaySometimes(chance: number): Filter {
  return (exchange) => {
    if (exchange.isHttp2 && Math.random() < chance) exchange.closeConnection();
  };
}

export async function headerFilters(flags: Flags): Promise<Filter[]> {
  const { 'strict-transport-security-directives': directives, 'cors-allowed-origins': origins, 'goaway-chance': chance } = flags;
  return [
    ...(directives.length > 0 ? [strictTransportSecurity(directives)] : []),
    ...(chance > 0 ? [goAwaySometimes(chance)] : []),
    ...(origins.length > 0 ? [await crossOrigin(origins)] : []),
  ];
}
