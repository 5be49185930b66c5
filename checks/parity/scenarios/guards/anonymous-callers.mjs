// With this gate on, as it is by default, a caller with no identity gets one request for each HTTP/2 connection.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';

export const flags = { 'feature-gates': 'UnauthenticatedHTTP2DOSMitigation=true' };

const visit = (headers) => async (t) => {
  const session = connect(t.server.url, { ca: readFileSync(t.server.pki.ca.cert) }).on('error', () => {});
  t.defer(() => session.destroy());
  const toldToGo = once(session, 'goaway').then(
    () => true,
    () => true,
  );
  const [reply] = await once(
    session
      .request({ ':path': '/version', ...headers })
      .on('error', () => {})
      .resume(),
    'response',
  );
  t.record('outcome', { status: reply[':status'], toldToGo: await Promise.race([toldToGo, sleep(2000, false)]) });
};

export default {
  'an anonymous caller is told to go after its reply': visit({}),
  'a caller with a wrong token is told to go after its reply': visit({ authorization: 'Bearer wrong' }),
};
