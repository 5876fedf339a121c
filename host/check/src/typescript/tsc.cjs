// Does one job on `main.ts` with the TypeScript compiler, and prints the result as JSON.

const fs = require("node:fs");
const { isBuiltin } = require("node:module");

const [job, compiler, packages] = process.argv.slice(2);
const ts = require(compiler);
const text = fs.readFileSync("main.ts", "utf8");

const parse = (name) => ts.createSourceFile(name, text, ts.ScriptTarget.Latest);
const isJsx = parse("main.tsx").parseDiagnostics.length < parse("main.ts").parseDiagnostics.length;
const source = parse(isJsx ? "main.tsx" : "main.ts");
const isModule = ts.isExternalModule(source) || !/\brequire[(.]|\bmodule\.exports\b/.test(text);

const options = {
  target: ts.ScriptTarget.ES2022,
  module: ts.ModuleKind.Preserve,
  moduleDetection: ts.ModuleDetectionKind.Force,
  jsx: isJsx ? ts.JsxEmit.Preserve : undefined,
};

function place(offset) {
  const { line, character } = source.getLineAndCharacterOfPosition(offset);
  return { line: line + 1, column: character + 1 };
}

const jobs = {
  imports: () =>
    ts
      .preProcessFile(text, true, true)
      .importedFiles.filter(({ fileName }) => !isBuiltin(fileName))
      .map(({ fileName, pos }) => ({ specifier: fileName, ...place(pos) })),

  check() {
    if (packages) fs.symlinkSync(`${packages}/node_modules`, "node_modules");
    fs.writeFileSync(source.fileName, text);
    const program = ts.createProgram([source.fileName], {
      ...options,
      lib: ["lib.esnext.full.d.ts"],
      types: packages ? ["node"] : [],
      strict: true,
      noEmit: true,
      allowImportingTsExtensions: true,
    });
    const file = program.getSourceFile(source.fileName);
    const syntax = program.getSyntacticDiagnostics(file);
    return (syntax.length ? syntax : program.getSemanticDiagnostics(file)).map((error) => ({
      message: ts.flattenDiagnosticMessageText(error.messageText, "\n"),
      code: error.code,
      ...place(error.start ?? 0),
    }));
  },

  emit() {
    const compilerOptions = { ...options, inlineSourceMap: true, inlineSources: true };
    if (!isModule) compilerOptions.module = ts.ModuleKind.CommonJS;
    const { outputText } = ts.transpileModule(text, { compilerOptions, fileName: source.fileName });
    return { is_module: isModule, text: outputText };
  },
};

console.log(JSON.stringify(jobs[job]()));
