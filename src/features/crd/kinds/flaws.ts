// Flaws that earlier releases let into a definition. One that has such a flaw may keep it through an update.

export type Flaw = 'unknown type' | 'not structural' | 'unpruned default' | 'set of divisible items' | 'loose list keys';

/** Asked about each flaw that is found. */
export type Tolerates = (flaw: Flaw) => boolean;
