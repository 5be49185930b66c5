jest.useFakeTimers({ now: 0 });

test('timers are faked before the import', () => require('../cases.cjs').keepsTime(require('pinnace').startServer));
