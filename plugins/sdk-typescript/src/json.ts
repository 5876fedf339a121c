// Writes values as JSON without losing any, where `JSON.stringify` makes NaN null and a Set `{}`.

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

export function stringify(value: unknown): string {
  try {
    const text = JSON.stringify(value) ?? "null";
    if (!text.includes("null") && !text.includes("{}")) return text;
  } catch {
    // It holds a bigint, or else the careful way throws too.
  }
  return JSON.stringify(value, carefully) ?? "null";
}

function carefully(this: any, key: string, value: unknown): unknown {
  switch (typeof value) {
    case "number":
      if (!Number.isFinite(value))
        throw new RangeError(`\`${key}\` is ${value}, which JSON cannot hold`);
      return value;
    case "bigint":
      return JSON.rawJSON(String(value));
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
