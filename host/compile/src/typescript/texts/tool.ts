interface Arguments {
  /** The text to count the words of. */
  text: string;
}

interface Count {
  /** How many words the text has. */
  words: number;
}

/** Count the words of a text. */
export function TOOL_NAME({ text }: Arguments): Count {
  // With a grant, a tool can also use `http`, `fs` or `env` from "trommel-sdk".
  return { words: text.match(/\S+/g)?.length ?? 0 };
}
