import { maskSecrets } from "../../base/secrets.js";
import { formerFolders } from "../../directory/moves.js";
import { nodeById } from "../../directory/nodes.js";
import { movedPath } from "../../directory/places.js";
import { append } from "../../log/append.js";
import type { Mesh } from "../../log/feature.js";
import { asSent } from "../../log/masking.js";
import type { Author, Message } from "../../log/message.js";
import { shortHash } from "../index/hash.js";
import { inSlices } from "../index/slices.js";
import { IMPORTED } from "../kinds.js";
import { IMPORT_LOCK_MS } from "../limits.js";
import { supersedingRefusal } from "../succession.js";
import { badLine, type Line } from "./lines.js";
import { latestBetween, messageFrom } from "./origins.js";

export interface Imported {
  imported: number;
  /** Memory held these already. */
  skipped: number;
  /** Of those imported, how many wait for the operator. */
  quarantined: number;
}

type Placement = { origin: string; old?: Message };

/** A section that changed since its file was last imported supersedes its earlier self, even if the project has moved. */
function placeSection(
  mesh: Mesh,
  me: Author,
  { text, title, context }: Line,
  { file, trail, nth }: NonNullable<Line["section"]>,
): Placement | undefined {
  const keyAt = (path: string) => shortHash(path, trail, nth);
  const latestUnder = (key: string) => latestBetween(mesh, `${key}.`, `${key}/`);
  const beforeMove = () =>
    formerFolders(mesh, me.id)
      .map((former) => latestUnder(keyAt(movedPath(file, nodeById(mesh, me.id)?.folder ?? former, former))))
      .find((message) => message?.author === me.id);
  const section = keyAt(file);
  const old = latestUnder(section) ?? beforeMove();
  const was = old && asSent(old.body);
  return was?.text === text && was.subject === title && was.context === context
    ? undefined
    : { origin: `${section}.${shortHash(text, old?.id)}`, old };
}

const originOf = ({ origin, text, ref, title, author, thread, at, kind, context }: Line) =>
  origin || shortHash(text, ref, title, author, thread, at, kind, context);

function placeLine(mesh: Mesh, line: Line): Placement | undefined {
  const origin = originOf(line);
  if (messageFrom(mesh, origin)) return undefined;
  return { origin, old: line.supersedes ? messageFrom(mesh, line.supersedes) : undefined };
}

/** Refuses a line that contradicts memory or an earlier line. It only reads, so no sender waits for it. */
function checkReferences(mesh: Mesh, me: Author, lines: Line[]): void {
  if (!lines.some(({ origin, supersedes }) => origin || supersedes)) return;
  const earlier = new Map<string, Line>();
  for (const line of lines.filter(({ section }) => !section)) {
    const { text, supersedes, where } = line;
    const origin = originOf(line);
    const [stored, twin] = [messageFrom(mesh, origin), earlier.get(origin)];
    // An export has its credentials masked.
    if (maskSecrets(stored?.body?.text ?? twin?.text ?? text) !== maskSecrets(text)) {
      const other = stored?.id ?? twin?.where;
      throw badLine(
        where,
        `its "origin" is that of ${other}, whose text differs; remove the field to import it as new`,
      );
    }
    if (stored || twin) continue;
    if (supersedes && !earlier.has(supersedes)) {
      const old = messageFrom(mesh, supersedes);
      const refusal = old ? supersedingRefusal(mesh, me.id, old) : "no earlier entry has that origin or id";
      if (refusal) throw badLine(where, `"supersedes" cannot be applied: ${refusal}`);
    }
    earlier.set(origin, line);
  }
}

function storeLine(mesh: Mesh, me: Author, line: Line, counts: Imported): void {
  const placement = line.section ? placeSection(mesh, me, line, line.section) : placeLine(mesh, line);
  counts[placement ? "imported" : "skipped"]++;
  if (!placement) return;
  const { text, title, context, ref, author, thread, at, kind, topics } = line;
  const facts = Object.entries({ origin: placement.origin, ref, author, thread, at, kind });
  const data = Object.fromEntries(facts.filter(([, value]) => value != null && value !== ""));
  const { quarantinedFor } = append(mesh, {
    kind: IMPORTED,
    author: me,
    body: { text, subject: title ?? undefined, context: context ?? undefined, data },
    meta: { supersedes: placement.old?.id, topics: topics ?? undefined },
  });
  if (quarantinedFor) counts.quarantined++;
}

/** Longer than SQLite's longest sleep between tries for a lock, so that everyone who waits gets a turn. */
const REST_MS = 120;

/** Stores the lines that are new, or none if one is bad. A long import takes several transactions, and can be resumed. */
export async function importLines(mesh: Mesh, me: Author, lines: Line[], lockMs = IMPORT_LOCK_MS): Promise<Imported> {
  checkReferences(mesh, me, lines);
  const counts: Imported = { imported: 0, skipped: 0, quarantined: 0 };
  const rest = lines.values();
  let committed = 0;
  const slice = () => {
    committed = counts.imported;
    return mesh.store.write(() => {
      const until = performance.now() + lockMs;
      for (const line of rest) {
        storeLine(mesh, me, line, counts);
        if (performance.now() >= until) return false;
      }
      return true;
    });
  };
  await inSlices(slice, undefined, REST_MS).catch((error) => {
    if (committed > 0) mesh.note(`The import stopped with ${committed} stored. Run it again to add the rest.`);
    throw error;
  });
  return counts;
}
