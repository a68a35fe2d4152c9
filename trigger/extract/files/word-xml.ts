// Reads the XML inside a Word file. Names are compared without their prefixes, which each writer may choose.
import { DomUtils, parseDocument } from "htmlparser2";

/** An element, which knows where it starts and ends in the text that it was parsed from. */
export type Xml = ReturnType<typeof DomUtils.findAll>[number];

/** The root element, if there is one. */
export function parseXml(xml: string): Xml | undefined {
  return elementsIn(parseDocument(xml, { xmlMode: true, withStartIndices: true, withEndIndices: true }))[0];
}

const withoutPrefix = (name: string) => name.slice(name.indexOf(":") + 1);

export const nameOf = ({ name }: Xml): string => withoutPrefix(name);

/** The children of an element, or those of them that have this name. */
export function elementsIn(parent: Pick<Xml, "children"> | undefined, name?: string): Xml[] {
  return (
    parent?.children.filter((child): child is Xml => "attribs" in child && (!name || nameOf(child) === name)) ?? []
  );
}

/** The first element at the end of a path of names. */
export function find(from: Xml | undefined, ...path: string[]): Xml | undefined {
  return path.reduce((parent, name) => elementsIn(parent, name)[0], from);
}

/** Most settings are an element with the attribute `val`. */
export function attributeOf(element: Xml | undefined, name = "val"): string | undefined {
  return Object.entries(element?.attribs ?? {}).find(([key]) => withoutPrefix(key) === name)?.[1];
}

export const textIn = (element: Xml | undefined): string => (element ? DomUtils.textContent(element) : "");

/** The children that Word shows: not what was deleted or moved away, and only one of two ways to draw a thing. */
export function shownIn(parent: Xml): Xml[] {
  if (nameOf(parent) === "AlternateContent") {
    return elementsIn(find(parent, "Fallback") ?? find(parent, "Choice"));
  }
  return elementsIn(parent).filter((child) => !/^(del|moveFrom)$/.test(nameOf(child)));
}
