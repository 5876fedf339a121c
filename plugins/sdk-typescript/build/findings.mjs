// How the build steps tell trommel what is wrong: a line of JSON for each error.

/** An error about `node`, or about the file as a whole. */
export class Refusal extends Error {
  constructor(message, node) {
    super(message);
    this.finding = findingAt(message, node?.getSourceFile(), node?.getStart());
  }
}

/** trommel shows the place in `guest.ts` itself, with the line from 1 and the column from 0. */
export function findingAt(message, file, offset) {
  if (!file) return { message };
  const { line, character } = file.getLineAndCharacterOfPosition(offset);
  if (file.fileName === "guest.ts") return { message, line: line + 1, column: character };
  return { message: `${withinProject(file.fileName)}:${line + 1}: ${message}` };
}

/** The end of `path` that its author knows it by. */
export function withinProject(path) {
  return path.replace(/^.*?\/(?=node_modules\/)|^.*\/(?=src\/)/, "");
}

export function fail(findings) {
  for (const finding of findings) console.log(JSON.stringify(finding));
  process.exitCode = 1;
}
