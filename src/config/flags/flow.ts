import { integer, toggle } from '../flag.ts';

export const flow = {
  'enable-priority-and-fairness': toggle(
    true,
    'Share the seats of the next two flags among priority levels, and queue requests fairly.',
  ),
  'max-requests-inflight': integer(
    400,
    'Seats for requests. Without priority and fairness, the most reads at once; 0 sets no limit.',
  ),
  'max-mutating-requests-inflight': integer(
    200,
    'Further seats. Without priority and fairness, the most writes at once; 0 sets no limit.',
  ),
};
