import { expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import { controlTables } from './tables/control.ts';
import { coreTables } from './tables/core.ts';
import { deviceTables } from './tables/devices.ts';
import { networkingTables } from './tables/networking.ts';
import { storageTables } from './tables/storage.ts';
import { tryTable } from './tables/table.ts';

const api = useServer();
const tables = { ...coreTables, ...networkingTables, ...storageTables, ...deviceTables, ...controlTables };

test.each(Object.entries(tables))('%s', async (_kind, table) => {
  const { expected, actual } = await tryTable(api, table);
  expect(actual).toEqual(expected);
});
