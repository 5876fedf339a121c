// How the build steps tell trommel what is wrong: a line of JSON for each error.

/** An error about `node`, or about the file as a whole. */
export class Refusal extends Error {
  constructor(message, node) {
    super(message);
    this.place = node && placeOf(node.getSourceFile(), node.getStart());
  }
}

/** The line from 1 and the column from 0, if `file` is the author's. */
export function placeOf(file, offset) {
  if (file?.fileName !== "guest.ts") return undefined;
  const { line, character } = file.getLineAndCharacterOfPosition(offset);
  return { line: line + 1, column: character };
}

export function fail(findings) {
  for (const finding of findings) console.log(JSON.stringify(finding));
  process.exitCode = 1;
}
