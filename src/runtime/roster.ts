// The things that are under way, in the order of arrival. A Set would do, but each table that it outgrows keeps the members
// it had until a full collection. So every request would be moved to the old heap, with all that it refers to.

/** One member's place, by which it leaves. */
export interface Place<T> {
  member: T | undefined;
  before: Place<T> | undefined;
  after: Place<T> | undefined;
}

export class Roster<T extends object> {
  #last: Place<T> | undefined;

  add(member: T): Place<T> {
    const place: Place<T> = { member, before: this.#last, after: undefined };
    if (this.#last) this.#last.after = place;
    this.#last = place;
    return place;
  }

  /** False when it has left already. */
  delete(place: Place<T>): boolean {
    const { member, before, after } = place;
    if (!member) return false;
    if (before) before.after = after;
    if (after) after.before = before;
    else this.#last = before;
    place.member = place.before = place.after = undefined;
    return true;
  }

  members(): T[] {
    const members: T[] = [];
    for (let place = this.#last; place; place = place.before) members.push(place.member as T);
    return members.reverse();
  }
}
