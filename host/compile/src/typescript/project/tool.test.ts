import assert from "node:assert/strict";
import { test } from "node:test";
import { TOOL_NAME } from "../src/tool.js";

test("two words are counted", () => {
  assert.deepEqual(TOOL_NAME({ text: "one two" }).data, { words: 2 });
});
