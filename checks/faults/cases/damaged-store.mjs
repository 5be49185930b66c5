// The embedded store is damaged while the server is stopped, as by a failing disk or a copy that broke off. The server
// may refuse to start, with a message and a non-zero exit, or stay unready, or serve the right data, or answer 500 for
// what it lost. It must never be ready with wrong or missing data, nor die by a signal. Only for the product.
import { rmSync, statSync, truncateSync } from 'node:fs';
import { NAMESPACE } from '../../bench/fixtures.mjs';
import { drive } from '../../bench/load.mjs';
import { CONFIG_MAPS } from '../drill.mjs';
import { changeAt, filesHolding, tryDamages } from '../mishaps.mjs';

export const isProductOnly = true;
export const store = 'embedded';

const CREATED = 600;
const REPLACED = 300;
const DELETED = 100;
const IN_EVERY_VALUE = '-of-map-';

export default async function damagedStore(drill) {
  const { server } = drill;
  const truth = new Map();
  const nameOf = (index) => `map-${String(index).padStart(3, '0')}`;
  function write(method, path, name, edition) {
    truth.set(name, { text: `${edition}-of-${name}`.padEnd(300, '.') });
    return drill.call(method, path, { metadata: { name }, data: truth.get(name) });
  }
  await drive({ clients: 16, count: CREATED }, (index) => write('POST', CONFIG_MAPS, nameOf(index), 'first'));
  await drive({ clients: 16, count: REPLACED }, (index) =>
    write('PUT', `${CONFIG_MAPS}/${nameOf(index)}`, nameOf(index), 'second'),
  );
  await drive({ clients: 16, first: CREATED - DELETED, count: DELETED }, (index) => {
    truth.set(nameOf(index), undefined);
    return drill.call('DELETE', `${CONFIG_MAPS}/${nameOf(index)}`);
  });

  const toEachFile = (damage) => () => {
    for (const path of filesHolding(server, IN_EVERY_VALUE)) damage(path);
  };
  const flipBitIn = (text) => () => changeAt(server, text, (bytes, at) => (bytes[at] ^= 1));
  const damages = {
    emptied: toEachFile((path) => truncateSync(path, 0)),
    removed: toEachFile(rmSync),
    halved: toEachFile((path) => truncateSync(path, statSync(path).size >> 1)),
    'a bit in a value': flipBitIn(`second-of-${nameOf(7)}`),
    'a bit in a key': flipBitIn(`${NAMESPACE}/${nameOf(450)}`),
  };
  return tryDamages(drill, { path: CONFIG_MAPS, truth, damages });
}
