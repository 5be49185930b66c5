// Reduces a reply to what two correct servers must agree on, and finds where two such records differ.

const UID = /\b[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}\b/g;
const TIME = /\b(20\d\d-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+)?Z/g;
const SERVICE_IP = /\b10\.(9[6-9]|10\d|11[01])\.\d+\.\d+\b/g;
const LOOPBACK_PORT = /\b(127\.0\.0\.1|localhost):\d+/g;
const OPAQUE_KEYS = new Set(['resourceVersion', 'continue', 'storageVersionHash', 'caBundle']);
const NODE_PORT_KEYS = new Set(['nodePort', 'healthCheckNodePort']);
const YEAR_MS = 365 * 24 * 3600 * 1000;

/** Masks what the server chose (uids, clocks, allocations). A value that the case itself sent stays. */
export function normalize(value, { sent = '', managedFields = false, ignore = [] } = {}) {
  const unlessSent = (mask) => (match) => (sent.includes(match) ? match : mask);
  const maskTime = (match, _seconds, fraction = '') =>
    Math.abs(Date.parse(match) - Date.now()) > YEAR_MS ? match : `<time with ${fraction.length} fraction characters>`;

  function walk(node, key) {
    if (typeof node === 'string') {
      if (OPAQUE_KEYS.has(key) && node !== '') return `<${key}>`;
      return node
        .replace(UID, '<uid>')
        .replace(TIME, maskTime)
        .replace(SERVICE_IP, (match) => (/^10\.96\.0\./.test(match) ? match : '<service-ip>'))
        .replace(LOOPBACK_PORT, unlessSent('<loopback>'));
    }
    if (NODE_PORT_KEYS.has(key) && node > 30085 && node <= 32767) return '<node-port>';
    if (Array.isArray(node)) return node.map((item) => walk(item, key));
    if (node === null || typeof node !== 'object') return node;
    if (node.kind === 'Status' && node.status === 'Failure') node = withoutWording(node);
    if (node.generateName && node.name?.startsWith?.(node.generateName) && !sent.includes(node.name)) {
      node = { ...node, name: `${node.generateName}<${node.name.length - node.generateName.length} characters>` };
    }
    const kept = Object.entries(node).filter(([name]) => !ignore.includes(name) && (managedFields || name !== 'managedFields'));
    return Object.fromEntries(kept.map(([name, child]) => [name, walk(child, name)]));
  }
  return walk(value);
}

/** An error's code, reason and causes are protocol; its explanation is each server's own. */
function withoutWording({ message, details, ...status }) {
  const causes =
    details?.causes && [...new Set(details.causes.map(({ field, reason }) => `${field ?? ''}: ${reason ?? ''}`))].sort();
  return { ...status, explained: Boolean(message), ...(details && { details: { ...details, ...(causes && { causes }) } }) };
}

/**
 * The record of one reply.
 *   says      phrases that clients look for in the message or warnings: records which are there
 *   headers   further response headers to record
 *   pick      reduces a successful reply's body to the part under test
 */
export function observe(reply, { says = [], headers = [], pick, ...masking } = {}) {
  const { body } = reply;
  const warnings = reply.headers.warning ?? '';
  const text = `${typeof body === 'string' ? body : (body.message ?? '')}\n${warnings.replaceAll('\\"', '"')}`;
  const succeeded = reply.status < 300;
  const shown = succeeded && pick ? pick(body, reply) : !succeeded && typeof body === 'string' ? '<text>' : body;
  return {
    status: reply.status,
    contentType: reply.headers['content-type'],
    warnings: warnings.match(/(^|, )299 - "/g)?.length ?? 0,
    ...(says.length > 0 && { says: says.filter((phrase) => text.includes(phrase)) }),
    ...Object.fromEntries(headers.map((name) => [`header ${name}`, reply.headers[name]])),
    body: normalize(shown, masking),
  };
}

/** Lines of the form `path: reference X, product Y`. Key order does not count; list order does. */
export function differences(expected, actual, path = '') {
  const isTree = (node) => node !== null && typeof node === 'object';
  if (isTree(expected) && isTree(actual) && Array.isArray(expected) === Array.isArray(actual)) {
    const keys = new Set([...Object.keys(expected), ...Object.keys(actual)]);
    return [...keys].flatMap((key) => differences(expected[key], actual[key], path ? `${path}.${key}` : key));
  }
  const show = (node) => (node === undefined ? 'nothing' : JSON.stringify(node).slice(0, 300));
  return expected === actual ? [] : [`${path}: reference ${show(expected)}, product ${show(actual)}`];
}
