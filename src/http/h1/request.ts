import { IncomingMessage } from 'node:http';
import { connectionOn } from './connection.ts';

export const declaresBody = ({ headers }: IncomingMessage): boolean =>
  headers['transfer-encoding'] !== undefined || Number(headers['content-length'] ?? 0) > 0;

/**
 * Node takes the connection away from its parser for each request whose `upgrade` is true. What then becomes of a body, and
 * of the replies still owed, differs between its releases. So only an offer with neither counts. A server may pass over any
 * other, and the request is then served whole.
 */
export class Http1Request extends IncomingMessage {
  declare offersUpgrade: boolean | null;
  declare takesConnection: boolean | undefined;

  set upgrade(isOffered: boolean | null) {
    this.offersUpgrade ||= isOffered;
  }

  /** Node first reads this when the headers are complete. The answer must not change after that. */
  get upgrade(): boolean {
    if (!this.offersUpgrade) return false;
    this.takesConnection ??= this.method !== 'CONNECT' && !declaresBody(this) && connectionOn(this.socket).isIdle;
    return this.takesConnection;
  }
}
