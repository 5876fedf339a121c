// Type-checks `guest.ts`, and writes the JavaScript that is to be componentized into `out/`.
// Arguments: the folder of the `typescript` package, the role, and the name of the author's file.
// A fourth is a project's main file, which is checked instead and has been bundled already.

import fs from "node:fs";
import { createRequire, SourceMap } from "node:module";
import path from "node:path";
import { fail, findingAt, Refusal } from "./findings.mjs";
import { describeTools } from "./tools.mjs";

const [typescript, role, name, main] = process.argv.slice(2);
const ts = createRequire(import.meta.url)(typescript);

const OPTIONS = {
  strict: true,
  noImplicitAny: false,
  target: ts.ScriptTarget.ES2022,
  lib: ["lib.es2025.d.ts"],
  types: [],
  skipLibCheck: true,
  module: ts.ModuleKind.ES2022,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  moduleDetection: ts.ModuleDetectionKind.Force,
  paths: { "trommel-sdk": [`${process.cwd()}/src/for-${role}.ts`] },
  rootDir: ".",
  outDir: "out",
  sourceMap: true,
};
const FOR_PROJECT = {
  ...OPTIONS,
  rootDir: "/",
  noEmit: true,
  resolveJsonModule: true,
  allowImportingTsExtensions: true,
};
/** The author's code runs after these have set up its globals. */
const GLOBALS = role === "tool" ? ["runtime", "random"] : ["runtime"];
const IMPORTS = `${GLOBALS.map((it) => `import "./src/${it}.js";\n`).join("")}import * as guest from "./guest.js";\n`;

function typeErrors(program, files) {
  const syntax = files.flatMap((file) => program.getSyntacticDiagnostics(file));
  const errors =
    syntax.length > 0 ? syntax : files.flatMap((file) => program.getSemanticDiagnostics(file));
  return errors.map((error) => ({
    code: `TS${error.code}`,
    ...findingAt(ts.flattenDiagnosticMessageText(error.messageText, "\n"), error.file, error.start),
  }));
}

/** The functions that the file exports. */
function exportedFunctions(checker, guest) {
  return checker.getExportsOfModule(checker.getSymbolAtLocation(guest)).flatMap((exported) => {
    const symbol =
      exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const [signature] = checker.getTypeOfSymbol(symbol).getCallSignatures();
    if (!signature) return [];
    const node = symbol.valueDeclaration;
    if (signature.getReturnType().getProperty("then")) {
      throw new Refusal(
        `\`${exported.name}\` cannot be \`async\`; every call in the SDK is synchronous`,
        node,
      );
    }
    return [{ name: exported.name, symbol, signature, node }];
  });
}

/** For each line of `guest.js`, the author's file and line that it starts with. */
function authorLines() {
  const map = new SourceMap(JSON.parse(fs.readFileSync("out/guest.js.map", "utf8")));
  const lines = fs.readFileSync("out/guest.js", "utf8").split("\n");
  return lines.map((text, line) => {
    const entry = map.findEntry(line, Math.max(text.search(/\S/), 0));
    return [
      main ? path.basename(entry.originalSource ?? name) : name,
      (entry.originalLine ?? 0) + 1,
    ];
  });
}

function exportCode(checker, functions) {
  if (role === "tool") {
    const described = JSON.stringify(describeTools(ts, checker, functions));
    return `import { exportTools } from "./src/tool.js";
      export const tool = exportTools(guest, ${described}, origin);`;
  }
  if (!functions.some(({ name }) => name === "extract")) {
    throw new Refusal(
      "an extractor needs `export function extract(input: Input, out: Output): void`",
    );
  }
  return `import { exportExtractor } from "./src/extractor.js";
    export const author = exportExtractor(guest.extract, origin);`;
}

function compile() {
  const sdk = ["src/bridge.d.ts", `src/for-${role}.ts`, ...GLOBALS.map((it) => `src/${it}.ts`)];
  const program = ts.createProgram([main ?? "guest.ts", ...sdk], main ? FOR_PROJECT : OPTIONS);
  const [guest, checker] = [program.getSourceFile(main ?? "guest.ts"), program.getTypeChecker()];
  const isOwn = ({ fileName }) => fileName.startsWith(`${path.dirname(main)}/`);
  const errors = typeErrors(program, main ? program.getSourceFiles().filter(isOwn) : [guest]);
  if (errors.length > 0) return fail(errors);
  const exported = exportCode(checker, exportedFunctions(checker, guest));
  (main ? ts.createProgram(sdk, OPTIONS) : program).emit();
  const origin = JSON.stringify(authorLines());
  fs.writeFileSync("out/origin.json", origin);
  fs.writeFileSync("out/start.js", `${IMPORTS}const origin = ${origin};\n${exported}`);
  fs.mkdirSync("out/node_modules/trommel-sdk", { recursive: true });
  fs.writeFileSync(
    "out/node_modules/trommel-sdk/index.js",
    `export * from "../../src/for-${role}.js";`,
  );
}

try {
  compile();
} catch (error) {
  if (!(error instanceof Refusal)) throw error;
  fail([error.finding]);
}
