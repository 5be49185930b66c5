import { startServer } from 'pinnace';
import { opensSavedSnapshot } from '../cases.cjs';
import { tour } from '../tour.cjs';

await opensSavedSnapshot(startServer);
await tour(startServer);
