// The health of the store, and of a scheduler and a controller manager on this machine, asked afresh on each read.

import { messageOf, notFound } from '../../base/errors.ts';
import { USER_AGENT } from '../../http/client/call.ts';
import type { ComponentCondition, ComponentStatus } from '../../model/schema/types/core-v1.ts';
import { column, nameColumn } from '../../rest/columns.ts';
import { defineKind, type Operation } from '../../rest/kind.ts';

const PROBE_TIMEOUT_MS = 20_000;
const CONTROLLER_MANAGER_PORT = 10_257;
const SCHEDULER_PORT = 10_259;

/** These components sign their own certificates. Nothing secret is sent to them, and only the status code is used. */
async function probe(port: number, signal: AbortSignal): Promise<void> {
  const { Client } = await import('../../http/client/client.ts');
  const client = new Client({ skipsVerification: true });
  const timer = setTimeout(() => client.close(), PROBE_TIMEOUT_MS);
  try {
    const request = { method: 'GET', path: '/healthz', headers: { 'user-agent': USER_AGENT }, signal };
    const { status } = await client.send({ isSecure: true, host: '127.0.0.1', port }, request);
    if (status !== 200) throw new Error(`its health check answered ${status}`);
  } finally {
    clearTimeout(timer);
    client.close();
  }
}

async function statusOf(name: string, check: () => Promise<void>): Promise<ComponentStatus> {
  const condition = await check().then(
    () => ({ type: 'Healthy', status: 'True', message: 'ok' }),
    (error) => ({ type: 'Healthy', status: 'False', message: messageOf(error) }),
  );
  return { metadata: { name }, conditions: [condition] };
}

async function compute({ core, caller, name }: Operation): Promise<ComponentStatus[]> {
  const checks = {
    'controller-manager': () => probe(CONTROLLER_MANAGER_PORT, caller.signal),
    'etcd-0': () => core.cache.store.checkHealth(caller),
    scheduler: () => probe(SCHEDULER_PORT, caller.signal),
  };
  const asked = Object.entries(checks).filter(([component]) => !name || name === component);
  if (asked.length === 0) throw notFound({ group: '', resource: 'componentstatus' }, name);
  return Promise.all(asked.map(([component, check]) => statusOf(component, check)));
}

const healthOf = ({ conditions }: ComponentStatus): Partial<ComponentCondition> => conditions?.[0] ?? {};

export const componentStatus = defineKind<ComponentStatus>({
  apiVersion: 'v1',
  kind: 'ComponentStatus',
  resource: 'componentstatuses',
  shortNames: ['cs'],
  isNamespaced: false,
  deprecation: 'v1 ComponentStatus is deprecated in v1.19+',

  compute,

  columns: [
    nameColumn,
    column('Status', 'Whether it is healthy.', (object) => (healthOf(object).status === 'True' ? 'Healthy' : 'Unhealthy')),
    column('Message', 'What its health check said.', (object) => healthOf(object).message ?? ''),
    column('Error', 'Why it could not be checked.', (object) => healthOf(object).error ?? ''),
  ],
});
