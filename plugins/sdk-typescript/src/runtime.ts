// What both roles need around the author's code: a console, and errors that name a line.

import diagnostics from "trommel:plugin/diagnostics@1.0.0";

/** For each line of the JavaScript, the author's file and line that it was made from. */
export type Origin = [string, number][];

/** The top level runs while the component is built, when there is no host to call. */
export let isRunning = false;

function show(value: unknown, within: unknown[] = []): string {
  const isData = typeof value === "object" && !(value instanceof Error || value instanceof RegExp);
  if (typeof value === "string" && within.length) return JSON.stringify(value);
  if (!isData || value === null) return String(value).toWellFormed();
  if (within.includes(value)) return "[circular]";
  const inner = (part: unknown) => show(part, [...within, value]);
  if ("toJSON" in value && typeof value.toJSON === "function") return inner(value.toJSON());
  if (Array.isArray(value) || value instanceof Set) return `[${[...value].map(inner)}]`;
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return `{${entries.map((entry) => entry.map(inner).join(":"))}}`;
}

/** Makes a method throw if it is given a locale or options, which QuickJS would ignore. */
function refuseLocale(owner: any, name: string, isIgnored: (given: unknown[]) => boolean): void {
  const method = owner[name];
  owner[name] = function (this: unknown, ...given: unknown[]) {
    if (isIgnored(given)) throw new RangeError(`\`${name}\` has no locales or time zones here`);
    return method.apply(this, given);
  };
}

function log(...values: unknown[]): void {
  if (isRunning) diagnostics.log(values.map((it) => show(it)).join(" "));
}

// A project's own tests keep their console and their locales.
if (!("process" in globalThis)) {
  Object.assign(globalThis, { console: { log, info: log, warn: log, error: log, debug: log } });
  refuseLocale(Number.prototype, "toLocaleString", (given) => given.some(Boolean));
  refuseLocale(String.prototype, "localeCompare", ([, , options]) => Boolean(options));
  for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) {
    refuseLocale(
      Date.prototype,
      name,
      ([locale = "en-US", options]) => locale !== "en-US" || Boolean(options),
    );
  }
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
