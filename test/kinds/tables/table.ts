// A table describes one kind: a valid `sample` and `status`, what the server makes of them, and rows that each change one field.
//
//   create, update, writeStatus   rows of [path, value, outcome]; `undefined` removes the field
//   outcome                       'ok', 'warns', 'drops' (the field), 'counts' (the generation rises), or the causes of a 422:
//                                 'Invalid' is at the row's own path, and 'spec.a Required, spec.b Invalid' names others
//   defaults                      what the stored object holds, by path
//   cells                         its table row, with AGE for an age
//   selects                       a field selector that finds it
//
// Every expected value is the answer of kube-apiserver 1.34.3.

export const AGE = '<age>';
export const TIME = '2020-01-02T03:04:05Z';
export const text = (length) => 'a'.repeat(length);
export const times = (length, make) => Array.from({ length }, (_, index) => make(index));

const stepsOf = (path) => [...path.matchAll(/\[([^\]]*)\]|[^.[]+/g)].map(([plain, inner]) => inner ?? plain);
const valueAt = (object, path) => stepsOf(path).reduce((node, step) => node?.[step], object);

function edited(node, [step, ...rest], value) {
  const copy = /^\d+$/.test(step) ? [...(node ?? [])] : { ...node };
  copy[step] = rest.length > 0 ? edited(copy[step], rest, value) : value;
  return copy;
}

function outcomeOf({ status, headers, body }, path, value, generation) {
  if (status === 422) {
    const causes = body.details.causes.map(({ field, reason }) => `${field} ${reason.replace('FieldValue', '')}`);
    return [...new Set(causes)]
      .sort()
      .map((cause) => cause.replace(`${path} `, ''))
      .join(', ');
  }
  if (status >= 300) return `${status} ${body.reason}`;
  if (/299 - "(?!v1 Endpoints)/.test(headers.warning ?? '')) return 'warns';
  if (generation !== undefined && (body.metadata.generation ?? 0) > generation) return 'counts';
  return value !== undefined && valueAt(body, path) === undefined ? 'drops' : 'ok';
}

/** Lines of what the table expects, and of what the server did. */
export async function tryTable({ request }, { at, name = 'sample', sample, status, ...table }) {
  const expected = [];
  const actual = [];
  function note(what, wanted, found) {
    expected.push(`${what}: ${JSON.stringify(wanted)}`);
    actual.push(`${what}: ${JSON.stringify(found)}`);
  }
  async function tryRows(verb, method, url, base) {
    const generation = method === 'PUT' ? (base.metadata.generation ?? 0) : undefined;
    for (const [path, value, outcome] of table[verb] ?? []) {
      const reply = await request(method, `${url}?dryRun=All`, { body: edited(base, stepsOf(path), value) });
      note(`${verb} ${path} = ${JSON.stringify(value)?.slice(0, 80)}`, outcome, outcomeOf(reply, path, value, generation));
    }
  }

  const object = { ...sample, metadata: { name, ...sample.metadata } };
  const url = `${at}/${name}`;
  await tryRows('create', 'POST', at, object);
  const created = await request('POST', at, { body: object });
  if (created.status !== 201) throw new Error(`the sample was refused: ${created.body.message}`);
  for (const [path, value] of Object.entries(table.defaults ?? {})) note(`default ${path}`, value, valueAt(created.body, path));

  // The server's own controllers may write the status meanwhile.
  const stored = table.changesByItself ? edited(created.body, ['metadata', 'resourceVersion'], undefined) : created.body;
  await tryRows('update', 'PUT', url, stored);
  await tryRows('writeStatus', 'PUT', `${url}/status`, { ...stored, status });
  if (status) await request('PUT', `${url}/status`, { body: { ...stored, status } });

  if (table.cells) {
    const { body } = await request('GET', url, { headers: { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' } });
    note(
      'cells',
      table.cells,
      body.rows[0].cells.map((cell) => (/^(\d+[smhdy])+$/.test(cell) ? AGE : cell)),
    );
  }
  if (table.selects) {
    const { body } = await request('GET', `${at}?fieldSelector=metadata.name=${name},${table.selects}`, {});
    note(`selects ${table.selects}`, 1, body.items?.length);
  }
  return { expected, actual };
}
