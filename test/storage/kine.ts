// A stand-in for kine. It takes only the calls and the shapes of transaction that kine's source takes, and has its habits.
import { serveGrpc } from '../support/grpc.ts';

const refusal = (message, code = 2) => Object.assign(new Error(message), { code });
const has = (operation, field) => operation?.bytes(field).length > 0;

/** With `isOld`, as its releases of 2025: a list is of what lies beneath a slash, after its start key. */
export async function serveKine(socket, { isOld }) {
  const log = [{ key: '/registry/health', value: Buffer.from('{"health":"true"}'), revision: 1, lease: 0 }];
  const watches = new Set();
  const header = () => ({ 3: log.length });
  const stateAt = (revision) =>
    [...new Map(log.slice(0, revision || log.length).map((row) => [row.key, row])).values()].filter(({ value }) => value);
  const wire = ({ key, revision, value, lease }) => ({ 1: key, 3: revision, 5: value, 6: lease });
  function append(row) {
    log.push({ ...row, revision: log.length + 1 });
    // Its watches poll the table.
    setTimeout(() => {
      for (const watch of watches) watch.flush();
    }, 2);
  }

  function Range(request) {
    const [start, end, limit] = [request.text(1), request.text(2), request.number(3)];
    const rows = stateAt(request.number(4)).sort((a, b) => (a.key < b.key ? -1 : 1));
    if (!end) return { 1: header(), 2: rows.filter(({ key }) => key === start).map(wire) };
    const prefix = (end.slice(0, -1) + String.fromCharCode(end.charCodeAt(end.length - 1) - 1)).replace(/\/?$/, '/');
    const found = rows.filter(({ key }) =>
      isOld ? key.startsWith(prefix) && key > start.replace('\0', '') : key >= start && key < end,
    );
    const page = found.slice(0, limit || undefined).map(wire);
    // It counts the rest in a second query, and gives the revision of that.
    if (page.length < found.length) kine.betweenQueries?.();
    return { 1: header(), 2: page, 3: Number(page.length < found.length) };
  }

  function Txn(request) {
    const [compares, successes, failures] = [1, 2, 3].map((field) => request.messages(field));
    const [[compare], [success], [failure]] = [compares, successes, failures];
    const expected = compare?.number(6);
    const isCreate = failures.length === 0 && has(success, 2) && expected === 0;
    const isChange = failures.length === 1 && has(failure, 1) && (has(success, 2) || has(success, 3));
    if (compares.length !== 1 || successes.length !== 1 || compare.number(2) !== 2 || !(isCreate || isChange))
      throw refusal('etcdserver: unsupported operations in txn request', 3);
    const key = compare.text(3);
    const isMet = (stateAt().find((row) => row.key === key)?.revision ?? 0) === expected || (has(success, 3) && expected === 0);
    if (isMet)
      append(has(success, 2) ? { key, value: success.message(2).bytes(2), lease: success.message(2).number(3) } : { key });
    return { 1: header(), 2: Number(isMet) };
  }

  function Watch(request, call) {
    if (!has(request, 1)) {
      // Only a watch that asked for periodic progress is checked for pending events.
      if (call.wantsProgress) call.flush();
      return void call.send({ 1: header(), 2: -1 });
    }
    const create = request.message(1);
    let next = create.number(3);
    call.wantsProgress = create.number(4) === 1;
    call.flush = () => {
      const rows = log.filter(({ key, revision }) => revision >= next && key.startsWith(create.text(1)));
      next = log.length + 1;
      if (rows.length > 0) call.send({ 1: header(), 11: rows.map((row) => ({ 1: Number(!row.value), 2: wire(row) })) });
    };
    call.send({ 1: {}, 3: 1 });
    watches.add(call);
    call.flush();
  }

  const kine = {
    append,
    revision: () => log.length,
    close: await serveGrpc(socket, {
      Range,
      Txn,
      Watch,
      Status: () => ({ 1: {}, 2: isOld ? '3.5.13' : '3.6.11' }),
      LeaseGrant: (request) => ({ 1: {}, 2: request.number(1), 3: request.number(1) }),
      LeaseTimeToLive: () => Promise.reject(refusal('lease time to live is not supported')),
    }),
  };
  return kine;
}
