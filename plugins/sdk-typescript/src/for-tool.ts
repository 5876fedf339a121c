// What `trommel-sdk` is to a tool.

export { env, feeds, fs, http } from "./access.js";
export { decode_base64, Element, Page } from "./page.js";
export { Reply } from "./tool.js";
