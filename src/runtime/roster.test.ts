import { expect, test } from 'vitest';
import { Roster } from './roster.ts';

test('members stay in the order of arrival, whichever of them leave', () => {
  const members = [{ id: 0 }, { id: 1 }, { id: 2 }, { id: 3 }];
  for (let leavers = 0; leavers < 2 ** members.length; leavers++) {
    const roster = new Roster();
    const places = members.map((member) => roster.add(member));
    const leaves = (_, position) => (leavers >> position) & 1;
    for (const place of places.filter(leaves)) expect([roster.delete(place), roster.delete(place)]).toEqual([true, false]);
    roster.add({ id: 4 });
    expect(roster.members()).toEqual([...members.filter((...item) => !leaves(...item)), { id: 4 }]);
  }
});
