import type { Input, Output } from "trommel-sdk";
import { split } from "./words.js";

/** Reads lines such as `apples 3`. Each input must be emitted, skipped or fail. */
export function extract(input: Input, out: Output): void {
  const [name, count] = split(input.text());
  out.emit({ name, count: Number(count) });
}
