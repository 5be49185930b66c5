const { startServer } = require('pinnace');
const { fitsItsCaller, keepsTime, opensSavedSnapshot } = require('../cases.cjs');
const { tour } = require('../tour.cjs');

afterEach(() => jest.useRealTimers());

test('every part loads', () => tour(startServer));
test("values are the sandbox's own", () => fitsItsCaller(startServer, globalThis));
test('a saved snapshot opens', () => opensSavedSnapshot(startServer));
test('timers are faked after the start', () => keepsTime(startServer, () => jest.useFakeTimers({ now: 0 })));
