// What a tool may be granted. Every call is synchronous, and throws on failure.

import access from "trommel:bridge/access";
import { parse, stringify } from "./json.js";
import { ask, string } from "./runtime.js";

function bodyOf(contents: string | Uint8Array) {
  return contents instanceof Uint8Array
    ? { tag: "bytes", val: contents }
    : { tag: "text", val: string(contents) };
}

/** Requests to the hosts that `--allow-http` grants. */
export namespace http {
  /** Fetches `url`. A status of 400 or more is an error. */
  export function get(url: string): Response {
    return new Request("GET", url).send().error_for_status();
  }

  /** A request with more to it than `get` allows. */
  export class Request {
    readonly #request: Record<string, any>;

    constructor(method: string, url: string) {
      this.#request = {
        method: string(method),
        url: string(url),
        headers: [],
        body: null,
        timeoutSeconds: null,
      };
    }

    /** Adds a header. */
    header(name: string, value: string): this {
      this.#request.headers.push([string(name), string(value)]);
      return this;
    }

    /** Sets the body. */
    body(body: string | Uint8Array): this {
      this.#request.body = bodyOf(body);
      return this;
    }

    /** Sets the body to `value` as JSON. */
    json(value: unknown): this {
      return this.header("content-type", "application/json").body(stringify(value));
    }

    /** Limits the whole exchange, which otherwise may take 20 seconds. */
    timeout(seconds: number): this {
      this.#request.timeoutSeconds = Number(seconds);
      return this;
    }

    /** Sends the request and follows redirects. Any status is a response. */
    send(): Response {
      return new Response(ask(() => access.send(this.#request)));
    }
  }

  /** A response that has been read to its end. */
  export class Response {
    constructor(readonly received: any) {}

    /** Where it came from, after redirects. */
    url(): string {
      return this.received.url();
    }

    /** The status code. */
    status(): number {
      return this.received.status();
    }

    /** The first header called `name`. */
    header(name: string): string | null {
      return this.received.header(string(name)) ?? null;
    }

    /** The body. */
    bytes(): Uint8Array {
      return this.received.bytes();
    }

    /** The body as text, in the encoding that it or `Content-Type` names, or else UTF-8. */
    text(): string {
      return this.received.text();
    }

    /** The body as JSON. */
    json(): any {
      return parse(this.text());
    }

    /** Throws for a status of 400 or more. */
    error_for_status(): this {
      if (this.status() >= 400)
        throw new Error(`\`${this.url()}\` answered with HTTP status ${this.status()}`);
      return this;
    }
  }
}

/** The folders that `--allow-read` and `--allow-write` grant. */
export const fs = {
  /** The contents of a file. */
  read: (path: string): Uint8Array => ask(() => access.read(string(path))),
  /** The text of a file: UTF-8, unless a byte order mark or XML declaration says otherwise. */
  read_to_string: (path: string): string => ask(() => access.readToString(string(path))),
  /** The names in a folder, sorted. Those of folders end in `/`. */
  list: (folder: string): string[] => ask(() => access.names(string(folder))),
  /** Creates or replaces a file, and creates the folders that it is in. */
  write: (path: string, contents: string | Uint8Array): void =>
    ask(() => access.write(string(path), bodyOf(contents))),
};

/** The environment variables that `--allow-env` grants. */
export const env = {
  /** The value of the variable `name`. */
  var: (name: string): string => ask(() => access.variable(string(name))),
};

/** The host's reader of RSS, Atom and JSON Feed. */
export const feeds = {
  /** The entries of a feed, in the shape that extractors receive them. */
  parse: (body: string | Uint8Array): Record<string, any>[] =>
    JSON.parse(ask(() => access.entries(bodyOf(body)))),
  /** Like `parse`, but also heeds the response's encoding and resolves links against its URL. */
  parse_response: (response: http.Response): Record<string, any>[] =>
    JSON.parse(ask(() => response.received.entries())),
};
