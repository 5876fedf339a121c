// The two arguments of `extract`, and its export.

import page from "trommel:bridge/page";
import { parse, stringify } from "./json.js";
import { forgetPages, Page } from "./page.js";
import { type Origin, report, startRunning, string } from "./runtime.js";

/** One feed entry, page, line, row or document. */
export class Input {
  readonly #text: string;
  readonly #url: string | null;
  readonly #base: string;
  readonly #encoding: string;
  readonly #listing: string;

  constructor(text: string, url: string | null, base = url ?? "", encoding = "", listing = "") {
    this.#text = text;
    this.#url = url;
    this.#base = base;
    this.#encoding = encoding;
    this.#listing = listing;
  }

  /** The input as it is. A line comes without its line end. */
  text(): string {
    return this.#text;
  }

  /** The input as JSON, which is how feed entries and table rows arrive. */
  json(): any {
    return parse(this.#text);
  }

  /** The input as a page. */
  html(): Page {
    return Page.parse(this.#text);
  }

  /** The entry of the listing that `--follow` came by. It is empty if there is none. */
  listing(): Page {
    return Page.parse(this.#listing);
  }

  /** Where the input came from, if that is known. */
  url(): string | null {
    return this.#url;
  }

  /** `link` as an absolute URL. It stays as it is if the input has no URL. */
  resolve(link: string): string {
    return page.resolve(this.#base, string(link), this.#encoding);
  }
}

/** Takes the records of one input, or the reason why it has none. */
export interface Output {
  /** Adds a record. */
  emit(record: object): void;
  /** Says that the input holds no record, and why. */
  skip(reason: string): void;
}

class Collected implements Output {
  records: string[] = [];
  reason?: string;

  emit(record: object): void {
    if (this.reason !== undefined) throw new Error("`emit` was called after `skip`");
    const text = stringify(record);
    if (text[0] !== "{")
      throw new TypeError("a record must be a JSON object; call `emit` once for each");
    this.records.push(text);
  }

  skip(reason: string): void {
    if (this.records.length > 0)
      throw new Error("`skip` was called after `emit`; it skips a whole input");
    this.reason ??= String(reason).toWellFormed();
  }
}

export function exportExtractor(extract: (input: Input, out: Output) => void, origin: Origin) {
  return {
    extract(text: string, url: string | null, base: string, encoding: string, listing: string) {
      startRunning();
      const out = new Collected();
      try {
        extract(new Input(text, url ?? null, base, encoding, listing), out);
      } catch (thrown) {
        return { tag: "failed", val: report(thrown, origin) };
      } finally {
        forgetPages();
      }
      return out.reason === undefined
        ? { tag: "records", val: out.records }
        : { tag: "skipped", val: out.reason };
    },
  };
}
