// PUT /debug/flags/v changes how much a running server logs.

import type { Logger } from '../../base/log/logger.ts';
import type { Exchange } from '../../http/exchange.ts';

export async function changeVerbosity(log: Logger, exchange: Exchange): Promise<void> {
  const answer = (status: number, text: string): void => exchange.send(status, 'text/plain', `${text}\n`);
  if (exchange.method !== 'PUT') return answer(406, 'unsupported http method: PUT the new level');
  const level = (await exchange.readBody()).toString().trim();
  if (!/^\d{1,9}$/.test(level)) return answer(400, 'the level must be a whole number');
  log.setVerbosity?.(Number(level));
  answer(200, `successfully set klog.logging.verbosity to ${level}`);
}
