// Reads HTML the way a person sees it, through the helpers of the Rust SDK.

import page from "trommel:bridge/page";
import { parse } from "./json.js";
import { ask, string } from "./runtime.js";

let parsed = false;

/** A place in a page. `css` selects among its descendants, and `""` the element itself. */
export class Element {
  readonly #number: number;

  protected constructor(number: number) {
    this.#number = number;
  }

  #ask(question: string, ...parameters: string[]): any {
    const strings = parameters.map(string);
    return ask(() => page[question](this.#number, ...strings)) ?? null;
  }

  #find(question: string, ...parameters: string[]): Element | null {
    const number = this.#ask(question, ...parameters);
    return number === null ? null : new Element(number);
  }

  /** The visible text of the first match, with whitespace collapsed. */
  text(css = ""): string | null {
    return this.#ask("text", css);
  }

  /** Like `text`, without the text of child elements. */
  own_text(css = ""): string | null {
    return this.#ask("ownText", css);
  }

  /** The visible text of each match that has any. */
  texts(css: string): string[] {
    return this.#ask("texts", css);
  }

  /** The visible text of the first match, cut at each `<br>` and block. */
  lines(css = ""): string[] {
    return this.#ask("lines", css);
  }

  /** How many words the first match shows. */
  word_count(css = ""): number {
    return this.#ask("wordCount", css);
  }

  /** The attribute `name` of the first match that has it. */
  attr(css: string, name: string): string | null {
    return this.#ask("attr", css, name);
  }

  /** The markup inside the first match; for a `<script>`, its code. */
  inner_html(css = ""): string | null {
    return this.#ask("innerHtml", css);
  }

  /** The value after `label`: the rest of its line, or else the next cell, block or line. */
  labelled(label: string): string | null {
    return this.#ask("labelled", label);
  }

  /** Every JSON-LD object, with arrays and `@graph`s unpacked. */
  json_ld(): Record<string, any>[] {
    return parse(this.#ask("jsonLd"));
  }

  /** The object or array that a script gives this name, or null. No script is run. */
  script_data(name: string): any {
    return parse(this.#ask("scriptData", name));
  }

  /** The rows of the first matching table, each with its cells by their headings. */
  rows(css = ""): Record<string, Element>[] {
    const cell = ([name, number]: [string, number]) => [name, new Element(number)];
    return this.#ask("rows", css).map((row: any[]) => Object.fromEntries(row.map(cell)));
  }

  /** This element's name, in lower case. */
  tag(): string {
    return this.#ask("tag");
  }

  /** The first match. */
  first(css: string): Element | null {
    return this.#find("first", css);
  }

  /** Every match, in page order. */
  all(css: string): Element[] {
    return Array.from(this.#ask("all", css), (number: number) => new Element(number));
  }

  /** Whether this element matches `css`. */
  is(css: string): boolean {
    return this.#ask("matches", css);
  }

  /** This element or its nearest ancestor that matches `css`. */
  closest(css: string): Element | null {
    return this.#find("closest", css);
  }

  /** The element that holds this one. */
  parent(): Element | null {
    return this.#find("parent");
  }

  /** The sibling element after this one. */
  next(): Element | null {
    return this.#find("next");
  }

  /** The sibling element before this one. */
  previous(): Element | null {
    return this.#find("previous");
  }

  toString(): string {
    return this.text() ?? "";
  }

  toJSON(): string | null {
    return this.text();
  }
}

/** A parsed HTML document or fragment. */
export class Page extends Element {
  /** Parses `html` as a browser with scripts turned off would. */
  static parse(html: string): Page {
    parsed = true;
    return new Page(page.parse(string(html)));
  }
}

/** The UTF-8 text that `encoded` stands for, in either alphabet, with or without padding. */
export function decode_base64(encoded: string): string | null {
  return page.decodeBase64(string(encoded)) ?? null;
}

export function forgetPages(): void {
  if (parsed) page.forget();
  parsed = false;
}
