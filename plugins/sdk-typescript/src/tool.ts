// Exports the author's functions as tools.

import { parse, stringify } from "./json.js";
import { forgetPages } from "./page.js";
import { type Origin, report, startRunning } from "./runtime.js";

/** A tool's result with a line that sums it up. A tool may also return the bare data. */
export class Reply<T> {
  constructor(
    readonly message: string,
    readonly data: T,
  ) {}
}

export function exportTools(
  functions: Record<string, any>,
  described: { name: string }[],
  origin: Origin,
) {
  return {
    describe: () => JSON.stringify(described),
    call(name: string, parameters: string) {
      if (!described.some((tool) => tool.name === name)) throw `there is no tool \`${name}\``;
      startRunning();
      try {
        const result = functions[name](parse(parameters));
        const reply = result instanceof Reply ? result : new Reply("", result);
        return { message: reply.message.toWellFormed(), data: stringify(reply.data) };
      } catch (thrown) {
        throw report(thrown, origin);
      } finally {
        forgetPages();
      }
    },
  };
}
