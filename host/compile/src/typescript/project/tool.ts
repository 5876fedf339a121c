import { Reply } from "trommel-sdk";
import { split } from "./words.js";

interface Arguments {
  /** The text to count the words of. */
  text: string;
}

/** Count the words of a text. */
export function TOOL_NAME({ text }: Arguments): Reply<{ words: number }> {
  return new Reply("counted", { words: split(text).length });
}
