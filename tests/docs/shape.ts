import ts from "typescript";
import { expect } from "vitest";

const { ObjectFlags, SymbolFlags, TypeFlags } = ts;

/**
 * Describes exports as plain data, so that two declarations compare equal exactly when they say the same, however
 * they are spelled. A type in `names` is given by its name, and `Opaque` matches anything.
 */
export function shapeOfExport(checker: ts.TypeChecker, names: Map<ts.Type, string>, symbol: ts.Symbol) {
  function ofSignature(signature: ts.Signature) {
    return {
      parameters: signature.parameters.map((parameter) => ({
        isOptional: checker.isOptionalParameter(parameter.valueDeclaration),
        type: of(withoutUndefined(checker.getTypeOfSymbol(parameter))),
      })),
      returns: of(signature.getReturnType()),
    };
  }

  const withoutUndefined = (type: ts.Type) =>
    type.isUnion() && !type.types.some(({ flags }) => flags & TypeFlags.Null) ? checker.getNonNullableType(type) : type;

  function ofProperty(property: ts.Symbol) {
    const type = checker.getTypeOfSymbol(property);
    const isOptional = property.flags & SymbolFlags.Optional;
    return isOptional ? [`${property.name}?`, of(withoutUndefined(type))] : [property.name, of(type)];
  }

  function expand(type: ts.Type) {
    if (type.isUnion()) return type.types.map(of).sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
    const [signature] = type.getCallSignatures();
    if (signature) return ofSignature(signature);
    const properties = type.getProperties().filter(({ name }) => !name.startsWith("#"));
    const values = type.getStringIndexType();
    return { ...Object.fromEntries(properties.map(ofProperty)), ...(values && { "[string]": of(values) }) };
  }

  function of(type: ts.Type) {
    if (type.symbol?.name === "Opaque") return expect.anything();
    const declaredIn = type.aliasSymbol?.declarations?.[0].getSourceFile().fileName;
    if (declaredIn?.includes("/@trigger.dev/")) return type.aliasSymbol.name;
    if (type.isUnion()) return expand(type);
    const isPlain = type.objectFlags & (ObjectFlags.Anonymous | ObjectFlags.Mapped);
    if (names.has(type)) return names.get(type);
    if (type.aliasSymbol && [...names.values()].includes(type.aliasSymbol.name)) return checker.typeToString(type);
    if (type.flags & TypeFlags.Object && type.objectFlags & ObjectFlags.Reference)
      return { [type.symbol.name]: checker.getTypeArguments(type).map(of) };
    const isObject = type.isIntersection()
      ? !type.types.some(({ flags }) => flags & TypeFlags.String)
      : type.flags & TypeFlags.Object && isPlain;
    return isObject ? expand(type) : checker.typeToString(type);
  }

  if (symbol.flags & SymbolFlags.Function) return expand(checker.getTypeOfSymbol(symbol));
  const members = expand(checker.getDeclaredTypeOfSymbol(symbol));
  // Users construct only errors.
  if (!symbol.name.endsWith("Error")) return members;
  return { members, constructs: ofSignature(checker.getTypeOfSymbol(symbol).getConstructSignatures()[0]).parameters };
}
