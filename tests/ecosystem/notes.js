// tests/tools/notes.wit, for jco.

import { get } from "wasi:config/store@0.2.0-rc.1";
import { increment } from "wasi:keyvalue/atomics@0.2.0-draft";
import { setMany } from "wasi:keyvalue/batch@0.2.0-draft";
import { open } from "wasi:keyvalue/store@0.2.0-draft";
import { log } from "wasi:logging/logging@0.1.0-draft";

function bucket() {
  try {
    return open("");
  } catch (error) {
    throw error.payload.tag;
  }
}

export function greet() {
  log("warn", "greet", "about to greet");
  const greeting = get("greeting");
  if (greeting === undefined) throw "no greeting";
  return greeting;
}

export function visit() {
  return increment(bucket(), "visits", 1n);
}

export function keep(key, value) {
  const kept = bucket();
  setMany(kept, [[key, value]]);
  return kept.listKeys(undefined).keys;
}
