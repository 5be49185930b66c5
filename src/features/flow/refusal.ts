import type { Exchange } from '../../http/exchange.ts';

/** Plain text, as from the real server. Clients go by the code and the header. */
export function answerOverloaded(exchange: Exchange): void {
  exchange.setHeader('retry-after', '1');
  exchange.setHeader('x-content-type-options', 'nosniff');
  exchange.send(429, 'text/plain; charset=utf-8', 'Too many requests, please try again later.\n');
}
