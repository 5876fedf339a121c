// What the component imports; see `plugins/bridge`. A function throws its `result`'s error.

declare module "trommel:plugin/diagnostics@1.0.0" {
  const diagnostics: { log(message: string): void };
  export default diagnostics;
}

declare module "trommel:bridge/page" {
  const page: Record<string, (...parameters: any[]) => any>;
  export default page;
}

declare module "trommel:bridge/access" {
  const access: Record<string, (...parameters: any[]) => any>;
  export default access;
}

/** Writes to the log that is shown with failures. */
declare var console: Record<
  "log" | "info" | "warn" | "error" | "debug",
  (...values: unknown[]) => void
>;
