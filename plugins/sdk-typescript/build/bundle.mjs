// Joins a project's modules and packages into `out/guest.js`.
// Arguments: the folder of the `esbuild` package, and the project's main file.

import { createRequire } from "node:module";
import { fail, withinProject } from "./findings.mjs";

const [folder, main] = process.argv.slice(2);
const esbuild = createRequire(import.meta.url)(folder);

try {
  await esbuild.build({
    entryPoints: [main],
    outfile: "out/guest.js",
    bundle: true,
    external: ["trommel-sdk"],
    format: "esm",
    platform: "browser",
    target: "es2022",
    sourcemap: "external",
    sourcesContent: false,
    logLevel: "silent",
  });
} catch (error) {
  if (!error.errors) throw error;
  fail(
    error.errors.map(({ text, location, notes }) => ({
      message: location ? `${withinProject(location.file)}:${location.line}: ${text}` : text,
      hint: notes.some((note) => note.text.includes("built into node"))
        ? "a plugin has none of the modules of Node.js"
        : undefined,
    })),
  );
}
