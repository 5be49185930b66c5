// The tables under /debug/api_priority_and_fairness. Their column names are the real server's, misspelling included.
import type { Exchange } from '../http/exchange.ts';
import { distinguisherOf, type Fairness, type Ticket } from './fairness.ts';

type Row = Readonly<Record<string, string | number | boolean>>;

function formatTable(rows: readonly Row[]): string {
  const lines = [
    Object.keys(rows[0] ?? { PriorityLevelName: '' }),
    ...rows.map((row) => Object.values(row).map((cell) => JSON.stringify(String(cell)).slice(1, -1))),
  ];
  const widths = lines.reduce<number[]>(
    (widest, cells) => cells.map((cell, index) => Math.max(cell.length, widest[index] ?? 0)),
    [],
  );
  const pad = (cell: string, index: number): string => `${cell},`.padEnd((widths[index] ?? 0) + 2);
  return lines.map((cells) => `${cells.slice(0, -1).map(pad).join('')}${cells.at(-1)}\n`).join('');
}

function levelRows({ configuration }: Fairness): Row[] {
  return configuration.levels().map(({ name, queues, waiting, executing, counts }) => ({
    PriorityLevelName: name,
    ActiveQueues: queues.size,
    IsIdle: waiting + executing === 0,
    IsQuiescing: false,
    WaitingRequests: waiting,
    ExecutingRequests: executing,
    DispatchedRequests: counts.dispatched,
    RejectedRequests: counts['concurrency-limit'] + counts['queue-full'] + counts['time-out'] + counts.cancelled,
    TimedoutRequests: counts['time-out'],
    CancelledRequests: counts.cancelled,
  }));
}

function queueRows({ configuration }: Fairness): Row[] {
  return configuration.levels().flatMap(({ name, queues }) =>
    [...queues.values()].map(({ index, waiting, executing, served }) => ({
      PriorityLevelName: name,
      Index: index,
      PendingRequests: waiting.size,
      ExecutingRequests: executing,
      NextDispatchR: `${(served / 1000).toFixed(8)}ss`,
      InitialSeatsSum: [...waiting].reduce((total, { seats }) => total + seats, 0),
    })),
  );
}

function requestRow(ticket: Ticket): Row {
  const { exchange, flowClass, queue, seats, seatedAt } = ticket;
  return {
    PriorityLevelName: flowClass.level.name,
    FlowSchemaName: flowClass.name,
    QueueIndex: queue?.index ?? -1,
    FlowDistingsher: distinguisherOf(ticket),
    ArriveTime: new Date(exchange.receivedAt).toISOString(),
    InitialSeats: seats,
    StartTime: seatedAt === undefined ? '' : new Date(exchange.receivedAt + seatedAt - exchange.startedAt).toISOString(),
  };
}

function requestDetails({ exchange: { user, info } }: Ticket): Row {
  const {
    verb: Verb,
    path: APIPath,
    namespace: Namespace,
    name: Name,
    version: APIVersion,
    resource: Resource,
    subresource: SubResource,
  } = info;
  return { UserName: user.name, Verb, APIPath, Namespace, Name, APIVersion, Resource, SubResource };
}

export function answerDump(fairness: Fairness, table: 'priority_levels' | 'queues' | 'requests', exchange: Exchange): void {
  const wantsDetails = Boolean(exchange.query.get('includeRequestDetails'));
  const rows = {
    priority_levels: () => levelRows(fairness),
    queues: () => queueRows(fairness),
    requests: () =>
      [...fairness.tickets].map((ticket) => ({ ...requestRow(ticket), ...(wantsDetails && requestDetails(ticket)) })),
  };
  exchange.send(200, 'text/plain; charset=utf-8', formatTable(rows[table]()));
}
