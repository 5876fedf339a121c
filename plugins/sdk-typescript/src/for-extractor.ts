// What `trommel-sdk` is to an extractor.

export { Input, type Output } from "./extractor.js";
export { decode_base64, Element, Page } from "./page.js";
