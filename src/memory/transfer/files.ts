import { isUtf8 } from "node:buffer";
import { createReadStream, realpathSync, statSync } from "node:fs";
import { basename, dirname, relative, resolve } from "node:path";
import { messageOf } from "../../base/errors.js";
import { cut, oneLine, someOf } from "../../base/text.js";
import type { Origin } from "../../directory/identity.js";
import { inBounds, inputInBounds } from "../../work/workers/bounds.js";
import { IMPORT_FIELD_BYTES, IMPORT_FILE_BYTES } from "../limits.js";
import { MARKDOWN, markdownIn } from "./folder.js";
import { pageOf } from "./frontmatter.js";
import { badLine, checkLine, type Line, parseLines } from "./lines.js";
import { sectionsOf } from "./markdown.js";

async function readContent(path: string, name: string): Promise<string> {
  const tooLarge = () => badLine(name, `it is over the limit of ${IMPORT_FILE_BYTES} bytes; split it`);
  if (path !== "-" && statSync(path).size > IMPORT_FILE_BYTES) throw tooLarge();
  const parts: Buffer[] = [];
  let size = 0;
  for await (const part of path === "-" ? process.stdin : createReadStream(path)) {
    size += part.length;
    if (size > IMPORT_FILE_BYTES) throw tooLarge();
    parts.push(part);
  }
  const bytes = Buffer.concat(parts);
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes);
  const line = bytes
    .toString("latin1")
    .split("\n")
    .findIndex((text) => !isUtf8(Buffer.from(text, "latin1")));
  throw badLine(`${name}, line ${line + 1}`, "not UTF-8 text; save the file as UTF-8");
}

async function readMarkdown(path: string, name: string): Promise<Line[]> {
  const seen = new Map<string, number>();
  const file = realpathSync(path);
  const at = Math.round(statSync(path).mtimeMs);
  const page = await pageOf(await readContent(path, name));
  const sections = sectionsOf(page.markdown);
  const alone = page.title ?? page.fields;
  if (sections.length === 0 && alone) sections.push({ headings: [], text: alone, line: 1 });
  return sections.map(({ headings, text, line }, place) => {
    const trail = cut(headings.join(" › "), IMPORT_FIELD_BYTES);
    const nth = (seen.get(trail) ?? 0) + 1;
    seen.set(trail, nth);
    const title = cut(
      [page.title !== headings[0] && page.title, trail].filter(Boolean).join(" › "),
      IMPORT_FIELD_BYTES,
    );
    const ref = cut([name, ...headings.slice(-1)].join("#"), IMPORT_FIELD_BYTES);
    const context = place === 0 ? page.fields : undefined;
    const checked = checkLine({ text, title: title || undefined, ref, context }, `${name}, line ${line}`);
    return { ...checked, at, section: { file, trail, nth } };
  });
}

/** What was passed over, for the user to be told. */
interface LeftOut {
  unknownKeys: Set<string>;
  paths: string[];
}

const skippedNote = (paths: string[]): string => `Skipped ${someOf(paths)}. To import one, name it`;

async function readPath(typed: string, origin: Origin, { unknownKeys, paths }: LeftOut): Promise<Line[]> {
  const { cwd } = origin;
  if (inputInBounds(origin, typed) === "-")
    return parseLines(await readContent("-", "Standard input"), "Standard input", unknownKeys);
  const path = resolve(cwd, typed);
  const name = oneLine(typed, 400);
  if (statSync(path).isDirectory()) {
    const lines: Line[][] = [];
    const skip = (file: string, why: string) => paths.push(`${oneLine(relative(cwd, file), 400)} (${why})`);
    for (const file of markdownIn(path, skip))
      lines.push(await readMarkdown(inBounds(origin, file), relative(dirname(path), file)));
    const advice = paths.length > 0 ? `. ${skippedNote(paths)}` : "; name JSON Lines files one by one";
    if (lines.length === 0) throw badLine(name, `it holds no Markdown file${advice}`);
    return lines.flat();
  }
  if (MARKDOWN.test(path) || /\.txt$/i.test(path)) return readMarkdown(path, basename(path));
  return parseLines(await readContent(path, name), name, unknownKeys);
}

/** Reads and checks everything before anything is stored. */
export async function readImports(paths: string[], origin: Origin): Promise<{ lines: Line[]; notes: string[] }> {
  const leftOut: LeftOut = { unknownKeys: new Set(), paths: [] };
  const files: Line[][] = [];
  for (const typed of paths) {
    const lines = await readPath(typed, origin, leftOut).catch((error) => {
      throw error.syscall
        ? badLine(oneLine(typed, 400), `it cannot be read (${messageOf(error)}); check the path`)
        : error;
    });
    files.push(lines);
  }
  const notes = [
    leftOut.unknownKeys.size > 0 &&
      `These fields mean nothing to memory, and were left out: ${someOf([...leftOut.unknownKeys])}.`,
    leftOut.paths.length > 0 && `${skippedNote(leftOut.paths)}.`,
  ];
  return { lines: files.flat(), notes: notes.filter((note) => note !== false) };
}
