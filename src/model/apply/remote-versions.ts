// Tracking is synchronous, but a conversion webhook is not. So tracking is run again after each conversion that it asks for.
import type { JsonObject } from '../../base/json.ts';
import type { Tracking } from './tracking.ts';

class ConversionWanted extends Error {
  readonly object: JsonObject;
  readonly apiVersion: string;

  constructor(object: JsonObject, apiVersion: string) {
    super(`a conversion to ${apiVersion} is needed`);
    this.object = object;
    this.apiVersion = apiVersion;
  }
}

/** Runs `track`, which must ask for the same conversions each time, with `convert` in place of those of `tracking`. */
export async function trackRemotely<T>(
  tracking: Tracking,
  convert: (object: JsonObject, apiVersion: string) => Promise<JsonObject>,
  track: (tracking: Tracking) => T,
): Promise<T> {
  const answers: JsonObject[] = [];
  for (;;) {
    const known = answers.values();
    const inVersion: Tracking['inVersion'] = (apiVersion) => {
      const schema = tracking.inVersion?.(apiVersion)?.schema;
      const recall = (object: JsonObject): JsonObject => {
        // The empty object with which a create is compared has no version.
        const answer = (object.apiVersion ?? apiVersion) === apiVersion ? object : known.next().value;
        if (!answer) throw new ConversionWanted(object, apiVersion);
        return answer;
      };
      return schema && { schema, convert: recall };
    };
    try {
      return track({ ...tracking, inVersion });
    } catch (error) {
      if (!(error instanceof ConversionWanted)) throw error;
      answers.push(await convert(error.object, error.apiVersion));
    }
  }
}
