// Reads and writes JSON without losing a value, where `JSON` rounds a long integer, and makes NaN
// null and a Set `{}`.

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

// So that an author's own `JSON.stringify` takes what `parse` gives.
Object.defineProperty(BigInt.prototype, "toJSON", {
  configurable: true,
  writable: true,
  value(this: bigint) {
    return JSON.rawJSON(String(this));
  },
});

/** An integer past 2^53 becomes a bigint. */
export function parse(text: string): any {
  const exactly = (_: string, value: unknown, { source = "" } = {}) =>
    !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
  return JSON.parse(text, /\d{16}/.test(text) ? exactly : undefined);
}

export function stringify(value: unknown): string {
  const text = JSON.stringify(value) ?? "null";
  const isDoubtful = text.includes("null") || text.includes("{}") || text.includes("\\ud");
  return isDoubtful ? (JSON.stringify(value, carefully) ?? "null") : text;
}

function carefully(this: any, key: string, value: unknown): unknown {
  switch (typeof value) {
    case "number":
      if (!Number.isFinite(value))
        throw new RangeError(`\`${key}\` is ${value}, which JSON cannot hold`);
      return value;
    case "string":
      if (!value.isWellFormed()) throw new RangeError(`\`${key}\` is cut inside a character`);
      return value;
    case "object":
      if (value === null && this[key] instanceof Date)
        throw new RangeError(`\`${key}\` is an invalid date`);
      return value instanceof Set
        ? [...value]
        : value instanceof Map
          ? Object.fromEntries(value)
          : value;
    default:
      return value;
  }
}
