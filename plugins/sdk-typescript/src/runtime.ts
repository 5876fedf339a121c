// What both roles need around the author's code: a console, and errors that name a line.

import diagnostics from "trommel:plugin/diagnostics@1.0.0";

/** The author's file: its name, and its line for each line of the JavaScript made from it. */
export interface Origin {
  name: string;
  lines: number[];
}

let isRunning = false;

function show(value: unknown): string {
  const digits = (_: string, part: unknown) => (typeof part === "bigint" ? String(part) : part);
  const isData = typeof value === "object" && !(value instanceof Error);
  return (isData ? JSON.stringify(value, digits) : String(value)).toWellFormed();
}

function log(...values: unknown[]): void {
  // The top level runs while the component is built, when there is no host to call.
  if (isRunning) diagnostics.log(values.map(show).join(" "));
}

globalThis.console = { log, info: log, warn: log, error: log, debug: log };

export function startRunning(): void {
  isRunning = true;
}

/** What was thrown, with the innermost line of the author's file that it passed through. */
export function report(thrown: unknown, origin: Origin): string {
  const frame = thrown instanceof Error ? thrown.stack?.match(/\/guest\.js:(\d+)/) : null;
  const place = frame ? ` (at ${origin.name}:${origin.lines[Number(frame[1]) - 1]})` : "";
  return show(thrown).replace(/^Error: /, "") + place;
}

/** Calls an import, and throws its failure as an `Error` from here. */
export function ask<T>(call: () => T): T {
  try {
    return call();
  } catch (failure: any) {
    throw new Error(failure?.payload ?? failure?.message ?? failure);
  }
}

/** `value`, which must be a string. The bindings would abort over anything else. */
export function string(value: unknown): string {
  if (typeof value !== "string")
    throw new TypeError(`expected a string, not ${value === null ? null : typeof value}`);
  return value.toWellFormed();
}
