import type { Input, Output } from "trommel-sdk";

/** Reads lines such as `apples 3`. Each input must be emitted, skipped or fail. */
export function extract(input: Input, out: Output): void {
  if (input.text().startsWith("#")) return out.skip("comment");
  const parts = /^(\S+) (\d+)$/.exec(input.text());
  if (!parts) throw new Error("expected a name and a count");
  out.emit({ name: parts[1], count: Number(parts[2]) });
}
