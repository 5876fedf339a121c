// What both roles need around the author's code: a console, and errors that name a line.

import diagnostics from "trommel:plugin/diagnostics@1.0.0";

/** For each line of the JavaScript, the author's file and line that it was made from. */
export type Origin = [string, number][];

/** The top level runs while the component is built, when there is no host to call. */
export let isRunning = false;

function show(value: unknown): string {
  const digits = (_: string, part: unknown) => (typeof part === "bigint" ? String(part) : part);
  const isData = typeof value === "object" && !(value instanceof Error);
  return (isData ? JSON.stringify(value, digits) : String(value)).toWellFormed();
}

function log(...values: unknown[]): void {
  if (isRunning) diagnostics.log(values.map(show).join(" "));
}

// A project's own tests keep their console.
if (!("process" in globalThis)) {
  Object.assign(globalThis, { console: { log, info: log, warn: log, error: log, debug: log } });
}

export function startRunning(): void {
  isRunning = true;
}

/** What was thrown, with the innermost line of the author's file that it passed through. */
export function report(thrown: unknown, origin: Origin): string {
  const frame = thrown instanceof Error ? thrown.stack?.match(/\/guest\.js:(\d+)/) : null;
  const place = frame ? ` (at ${origin[Number(frame[1]) - 1]?.join(":")})` : "";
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
