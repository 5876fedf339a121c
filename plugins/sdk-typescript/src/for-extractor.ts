// What `trommel-sdk` is to an extractor.

export { Input, type Output } from "./extractor.js";
export { Element, Page } from "./page.js";
