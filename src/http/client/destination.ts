import { hostAndPort } from '../../base/url.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Another server, as a URL names it. */
export interface Destination extends Address {
  readonly isSecure: boolean;
  /** Where a direct connection goes in place of `host`, as for a Service's name, which this machine cannot look up. */
  readonly address?: Address;
  /** The name that its certificate must have, if that is not `host`. */
  readonly serverName?: string;
}

const DEFAULT_PORTS: Readonly<Record<string, number>> = { 'http:': 80, 'https:': 443, 'socks5:': 1080, 'socks5h:': 1080 };

export function destinationOf({ protocol, hostname, port }: URL): Destination {
  return {
    isSecure: protocol === 'https:',
    host: hostname.replace(/^\[|\]$/g, ''),
    port: Number(port || DEFAULT_PORTS[protocol]),
  };
}

/** The value of the Host header. */
export function authorityOf({ isSecure, host, port }: Destination): string {
  return hostAndPort(host, port).replace(isSecure ? /:443$/ : /:80$/, '');
}

/** The same for two destinations exactly when a connection to one may serve the other. */
export function keyOf({ isSecure, host, port, address, serverName }: Destination): string {
  return JSON.stringify([isSecure, host, port, address?.host, address?.port, serverName]);
}
