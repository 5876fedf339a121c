import assert from "node:assert/strict";
import { test } from "node:test";
import { split } from "../src/words.js";

test("any space parts words", () => {
  assert.deepEqual(split(" apples\t3\n"), ["apples", "3"]);
});
