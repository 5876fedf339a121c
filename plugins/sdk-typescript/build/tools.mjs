// Describes functions as tools, with JSON Schemas made from their types and doc comments.

import { Refusal } from "./findings.mjs";

export function describeTools(ts, checker, functions) {
  const { TypeFlags: Is } = ts;
  const docsOf = (symbol) => ts.displayPartsToString(symbol.getDocumentationComment(checker));

  /** `within` are the types around `type`. Throws a `TypeError` if JSON cannot hold it. */
  function schemaOf(type, within = []) {
    const refuse = (why) => {
      throw new TypeError(`the type \`${checker.typeToString(type)}\` ${why}`);
    };
    if (within.includes(type)) refuse("contains itself");
    const inner = (part) => schemaOf(part, [...within, type]);

    if (type.flags & (Is.Any | Is.Unknown | Is.Never)) return {};
    if (type.flags & (Is.Null | Is.Void | Is.Undefined)) return { type: "null" };
    if (type.isStringLiteral() || type.isNumberLiteral()) return { enum: [type.value] };
    if (type.flags & Is.BooleanLike) return { type: "boolean" };
    if (type.flags & Is.StringLike) return { type: "string" };
    if (type.flags & Is.NumberLike) return { type: "number" };
    if (type.flags & Is.NonPrimitive) return { type: "object" };
    if (type.isUnion())
      return anyOf(type.types.filter((part) => !(part.flags & Is.Undefined)).map(inner));
    if (checker.isArrayType(type))
      return { type: "array", items: inner(checker.getTypeArguments(type)[0]) };
    if (checker.isTupleType(type))
      return { type: "array", items: anyOf(checker.getTypeArguments(type).map(inner)) };

    const properties = checker.getPropertiesOfType(type);
    const isCallable = (part) => part.getCallSignatures().length > 0;
    const hasCode = [type, ...properties.map(checker.getTypeOfSymbol)].some(isCallable);
    if (!(type.flags & (Is.Object | Is.Intersection)) || hasCode) refuse("has no JSON form");
    const described = (property) => {
      const schema = inner(checker.getTypeOfSymbol(property));
      return [property.name, { ...schema, description: docsOf(property) || undefined }];
    };
    const rest = type.getStringIndexType();
    return {
      type: "object",
      properties: Object.fromEntries(properties.map(described)),
      required: properties.filter((property) => !mayBeAbsent(property)).map(({ name }) => name),
      additionalProperties: rest ? inner(rest) : false,
    };
  }

  function mayBeAbsent(property) {
    const type = checker.getTypeOfSymbol(property);
    const admitsUndefined = type.isUnion() && type.types.some((part) => part.flags & Is.Undefined);
    return admitsUndefined || property.flags & ts.SymbolFlags.Optional;
  }

  function inputSchema({ parameters }) {
    if (parameters.length === 0)
      return { type: "object", properties: {}, additionalProperties: false };
    const schema = schemaOf(checker.getTypeOfSymbol(parameters[0]));
    if (parameters.length === 1 && schema.type === "object") return schema;
    throw new TypeError("it must take one object, such as `{ text }: { text: string }`");
  }

  function outputSchema(signature) {
    const type = signature.getReturnType();
    const isReply = type.symbol?.name === "Reply" && type.symbol.flags & ts.SymbolFlags.Class;
    return schemaOf(isReply ? checker.getTypeArguments(type)[0] : type);
  }

  if (functions.length === 0) throw new Refusal("a tool needs an `export function`");
  return functions.map(({ name, symbol, signature, node }) => {
    try {
      return {
        name,
        description: docsOf(symbol),
        inputSchema: inputSchema(signature),
        outputSchema: outputSchema(signature),
      };
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      throw new Refusal(`\`${name}\` cannot be a tool, as ${error.message}`, node);
    }
  });
}

/** A union, with its literals gathered in one `enum` and `true | false` as one boolean. */
function anyOf(members) {
  const literals = members.flatMap((member) => member.enum ?? []);
  const others = new Set(
    members.filter((member) => !member.enum).map((member) => JSON.stringify(member)),
  );
  const distinct = [
    ...(literals.length > 0 ? [{ enum: literals }] : []),
    ...[...others].map((text) => JSON.parse(text)),
  ];
  return distinct.length > 1 ? { anyOf: distinct } : (distinct[0] ?? {});
}
