import type { Node, ParseError } from "jsonc-parser";
import { createScanner, getNodeValue, parseTree, printParseErrorCode } from "jsonc-parser";
import type { Format, Path } from "./settings-file.js";

// jsonc-parser's own `modify` reflows the neighbouring entry and drops comments beside a removed one, so these edits
// splice the text at the positions that its parser gives.

/** Each edit starts from the text that was just parsed. */
let parsed: { text: string; tree: Node } | undefined;

function treeOf(text: string): Node {
  if (parsed?.text === text) return parsed.tree;
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error)
    throw new Error(`${printParseErrorCode(error.error)} on line ${text.slice(0, error.offset).split("\n").length}`);
  parsed = { text, tree: tree as Node };
  return parsed.tree;
}

/** Where a key is written twice, the clients use the last. */
const childOf = ({ children = [] }: Node, key: string | number) =>
  typeof key === "number"
    ? children[key]
    : children.findLast((entry) => entry.children?.[0]?.value === key)?.children?.[1];

const nodeAt = (text: string, path: Path) => path.reduce((node, key) => childOf(node, key) as Node, treeOf(text));
const endOf = (node: Node) => node.offset + node.length;
const splice = (text: string, from: number, to: number, insert = "") => text.slice(0, from) + insert + text.slice(to);
const contentEnd = (text: string, before: number) => text.slice(0, before).trimEnd().length;

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
}

/** Adds an entry at the end of an object or array, in the layout of the entries before it. */
function append(text: string, container: Node, prefix: string, value: unknown): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const outer = indentAt(text, container.offset);
  const last = container.children?.at(-1);
  const close = endOf(container) - 1;
  const at = contentEnd(text, close);
  const isInline = last && !text.slice(at, close).includes("\n");
  const lead = newline + outer + step;
  const entry = isInline
    ? ` ${prefix}${JSON.stringify(value)}`
    : lead + prefix + JSON.stringify(value, null, step).replaceAll("\n", lead);

  if (!last) return splice(text, at, at, at === close ? entry + newline + outer : entry);
  if (commaAfter(text, last) !== undefined) return splice(text, at, at, `${entry},`);
  return splice(splice(text, at, at, entry), endOf(last), endOf(last), ",");
}

export const json: Format = {
  empty: "{}\n",
  parse: (text) => getNodeValue(treeOf(text)),

  add(text, path, value) {
    const key = path.at(-1);
    return append(
      text,
      nodeAt(text, path.slice(0, -1)),
      typeof key === "string" ? `${JSON.stringify(key)}: ` : "",
      value,
    );
  },

  remove(text, path) {
    const value = nodeAt(text, path);
    const entry = value.parent?.type === "property" ? value.parent : value;
    const container = entry.parent as Node;
    const siblings = container.children as Node[];
    const previous = siblings[siblings.indexOf(entry) - 1];
    const ownComma = commaAfter(text, entry);
    const isAloneOnLine = /^,?[ \t]*\r?\n/.test(text.slice(endOf(entry), endOf(entry) + 200));
    const gap = contentEnd(text, entry.offset);
    // Taking the line break before an entry is safe only if no `//` comment would swallow what follows it.
    const from = isAloneOnLine || !text.slice(gap, entry.offset).includes("\n") ? gap : entry.offset;

    let rest = ownComma === undefined ? text : splice(text, ownComma, ownComma + 1);
    rest = splice(rest, from, endOf(entry));
    const previousComma = ownComma === undefined && previous ? commaAfter(text, previous) : undefined;
    if (previousComma !== undefined) rest = splice(rest, previousComma, previousComma + 1);

    const close = endOf(container) - 1 - (text.length - rest.length);
    return contentEnd(rest, close) === container.offset + 1 ? splice(rest, container.offset + 1, close) : rest;
  },
};
