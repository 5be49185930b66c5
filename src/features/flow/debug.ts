// The tables under /debug/api_priority_and_fairness. Their column names are the real server's, misspelling included.
import { compareText } from '../../base/json.ts';
import type { Exchange } from '../../http/exchange.ts';
import { distinguisherOf, type Fairness, type Ticket } from './fairness.ts';
import { type Claim, ESTIMATED_MS, type Level, type Queue } from './level.ts';

type Columns<Row> = Readonly<Record<string, (row: Row) => string | number | boolean>>;

function formatTable<Row>(columns: Columns<Row>, rows: readonly Row[]): string {
  const lines = [
    Object.keys(columns),
    ...rows.map((row) => Object.values(columns).map((cell) => JSON.stringify(String(cell(row))).slice(1, -1))),
  ];
  const widths = lines.reduce<number[]>(
    (widest, cells) => cells.map((cell, index) => Math.max(cell.length, widest[index] ?? 0)),
    [],
  );
  const pad = (cell: string, index: number): string => `${cell},`.padEnd((widths[index] ?? 0) + 2);
  return lines.map((cells) => `${cells.slice(0, -1).map(pad).join('')}${cells.at(-1)}\n`).join('');
}

const seatsOf = (claims: Iterable<Claim>): number => [...claims].reduce((total, { seats }) => total + seats, 0);
const seatSeconds = (seatMs: number): string => `${(seatMs / 1000).toFixed(8)}ss`;

const LEVEL_COLUMNS: Columns<Level> = {
  PriorityLevelName: ({ name }) => name,
  ActiveQueues: ({ queues }) => queues.size,
  IsIdle: ({ waiting, executing }) => waiting + executing === 0,
  IsQuiescing: () => false,
  WaitingRequests: ({ waiting }) => waiting,
  ExecutingRequests: ({ executing }) => executing,
  DispatchedRequests: ({ counts }) => counts.dispatched,
  RejectedRequests: ({ counts }) => counts['concurrency-limit'] + counts['queue-full'] + counts['time-out'] + counts.cancelled,
  TimedoutRequests: ({ counts }) => counts['time-out'],
  CancelledRequests: ({ counts }) => counts.cancelled,
};

const QUEUE_COLUMNS: Columns<Queue & { level: string }> = {
  PriorityLevelName: ({ level }) => level,
  Index: ({ index }) => index,
  PendingRequests: ({ waiting }) => waiting.size,
  ExecutingRequests: ({ executing }) => executing.size,
  SeatsInUse: ({ executing }) => seatsOf(executing),
  NextDispatchR: ({ served }) => seatSeconds(served),
  InitialSeatsSum: ({ waiting }) => seatsOf(waiting),
  MaxSeatsSum: ({ waiting }) => seatsOf(waiting),
  TotalWorkSum: ({ waiting }) => seatSeconds(seatsOf(waiting) * ESTIMATED_MS),
};

// A request keeps the same seats until it ends, and none after that.
const REQUEST_COLUMNS: Columns<Ticket> = {
  PriorityLevelName: ({ flowClass }) => flowClass.level.name,
  FlowSchemaName: ({ flowClass }) => flowClass.name,
  QueueIndex: ({ queue }) => queue?.index ?? -1,
  RequestIndexInQueue: (ticket) => [...(ticket.queue?.waiting ?? [])].indexOf(ticket),
  FlowDistingsher: distinguisherOf,
  ArriveTime: ({ exchange }) => new Date(exchange.receivedAt).toISOString(),
  InitialSeats: ({ seats }) => seats,
  FinalSeats: () => 0,
  AdditionalLatency: () => '0s',
  StartTime: ({ exchange, seatedAt }) =>
    seatedAt === undefined ? '0001-01-01T00:00:00Z' : new Date(exchange.receivedAt + seatedAt - exchange.startedAt).toISOString(),
};

const DETAIL_COLUMNS: Columns<Ticket> = {
  ...REQUEST_COLUMNS,
  UserName: ({ exchange }) => exchange.user.name,
  Verb: ({ exchange }) => exchange.info.verb,
  APIPath: ({ exchange }) => exchange.info.path,
  Namespace: ({ exchange }) => exchange.info.namespace,
  Name: ({ exchange }) => exchange.info.name,
  APIVersion: ({ exchange }) => exchange.info.version,
  Resource: ({ exchange }) => exchange.info.resource,
  SubResource: ({ exchange }) => exchange.info.subresource,
};

export function answerDump(fairness: Fairness, table: 'priority_levels' | 'queues' | 'requests', exchange: Exchange): void {
  const levels = fairness.configuration.levels().sort((left, right) => compareText(left.name, right.name));
  const queues = levels.flatMap(({ name, queues }) => [...queues.values()].map((queue) => ({ ...queue, level: name })));
  const tickets = fairness.tickets.all().sort((left, right) => left.exchange.startedAt - right.exchange.startedAt);
  const print = {
    priority_levels: () => formatTable(LEVEL_COLUMNS, levels),
    queues: () => formatTable(QUEUE_COLUMNS, queues),
    requests: () => formatTable(exchange.query.get('includeRequestDetails') ? DETAIL_COLUMNS : REQUEST_COLUMNS, tickets),
  };
  exchange.send(200, 'text/plain; charset=utf-8', print[table]());
}
