import { closeSync, constants, fstatSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { errnoOf, usageError } from "../../base/errors.js";
import { cut, oneLine, plural, someOf } from "../../base/text.js";
import { branchOf } from "../../directory/checkouts.js";
import type { Origin } from "../../directory/identity.js";
import type { Node } from "../../directory/nodes.js";
import { isInside } from "../../directory/places.js";
import { asSent } from "../../log/masking.js";
import type { Body } from "../../log/message.js";
import { inline } from "../../mail/frame.js";
import { locate, realPath } from "../claims/worktree.js";
import { readAhead } from "../git/batch.js";
import { type Destination, destinationsOf, isStated, type Route } from "../git/destination.js";
import { type Change, changesBetween, emptyTree, type Push, readPush } from "../git/history.js";
import { describePush, diffIn, patchBetween, patchOf } from "../git/push-text.js";
import {
  branchesOf,
  branchName,
  type Checkout,
  hasObject,
  PLAIN_DIFF,
  type Revision,
  remembering,
  resolveRevision,
  runGit,
} from "../git/run.js";
import type { Span } from "../git/span.js";
import { snapshotWorkTree, uncommittedPaths, withRebuiltTree } from "../git/working.js";
import { REVIEW_CONTENT_BYTES } from "../limits.js";
import { rangesIn, remedy, uncovered } from "./coverage.js";
import type { Content, Request } from "./reviews.js";

/** Content on this machine, which can be shown to reviewers. */
export interface Source extends Content {
  /** The path or the commit, as the reviewer is told it. */
  name: string;
  show(): Shown;
  /** A diff from the content of an earlier request, if the two can be compared. */
  changesSince(digest: string, earlier: Body): string | undefined;
  /** Whether it is the work of a linked worktree, given by its git folder. */
  isMadeIn?(gitDir: string): boolean;
  /** A remark on the uncommitted changes that it leaves out, if there are any. */
  leftOut?(): string | undefined;
  /** The files whose uncommitted changes it takes in. */
  uncommitted?(): Change[];
  /** Removes its temporary files, after which it cannot be used. */
  discard?(): void;
}

export interface Shown {
  /** What the text is, and whether any of it is missing. */
  heading: string;
  text: string;
  complete: boolean;
  span?: Span;
  /** Where the diff is in the text, if that has more. */
  diffAt?: [start: number, end: number];
}

export interface Selection extends Route {
  path?: string;
  commit?: string;
  working?: boolean;
  base?: string;
}

const CHUNK_BYTES = 256 * 1024;

/**
 * Places are hashed because they stay in the envelope, where no path may outlive `forget`. A collision could only add a
 * reviewer, so 64-bit FNV-1a will do, and spares a commit's gate the tenth of its time that `node:crypto` takes to load.
 */
const place = (...parts: string[]): string =>
  Buffer.from(parts.join("\0").normalize("NFC"))
    .reduce((hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n), 0xcbf29ce484222325n)
    .toString(36);

/** Hashes the whole file, and keeps its start from the same reading, so that reviewers see what was hashed. */
function readFile(path: string, typed: string): { hash: string; size: number; start: Buffer[] } {
  let file: number;
  try {
    // Without O_NONBLOCK, opening a named pipe would hang.
    file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (error) {
    const why = errnoOf(error) === "ENOENT" ? "there is no such file" : errnoOf(error);
    throw usageError(`Cannot read "${oneLine(typed)}": ${why}. Check --path.`);
  }
  try {
    if (!fstatSync(file).isFile())
      throw usageError(`"${oneLine(typed)}" is not a file. For a whole tree, use --commit.`);
    const hash = process.getBuiltinModule("node:crypto").createHash("sha256");
    const start: Buffer[] = [];
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    for (let size = 0; ; ) {
      const chunk = buffer.subarray(0, readSync(file, buffer));
      if (chunk.length === 0) return { hash: hash.digest("hex"), size, start };
      hash.update(chunk);
      if (size < REVIEW_CONTENT_BYTES) start.push(Buffer.from(chunk));
      size += chunk.length;
    }
  } finally {
    closeSync(file);
  }
}

/** `gaps` name what the approval will cover though the text does not show it. */
function bounded(heading: string, whole: string, overflowed: boolean, gaps: string[] = []): Shown {
  const text = cut(whole, REVIEW_CONTENT_BYTES);
  const all = overflowed || text !== whole ? [`only the first ${REVIEW_CONTENT_BYTES} bytes are here`, ...gaps] : gaps;
  const complete = all.length === 0;
  return { heading: complete ? heading : `${heading}; INCOMPLETE: ${all.join("; ")}`, text, complete };
}

/** Reviews of files need neither git nor a temporary folder, so without them there is just no comparison. */
function compare({ env }: Checkout, before: string, after: Buffer): string | undefined {
  let cwd: string | undefined;
  try {
    cwd = mkdtempSync(join(env.TMPDIR ?? "/tmp", "mesh-review-"));
    writeFileSync(join(cwd, "before"), before);
    writeFileSync(join(cwd, "after"), after);
    // With no repository and no settings, no filter can be run on the two files.
    const bare = { PATH: env.PATH, GIT_DIR: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
    const { text } = runGit({ cwd, env: bare }, ["diff", "--no-index", "--text", ...PLAIN_DIFF, "before", "after"]);
    return text.slice(text.indexOf("\n@@") + 1);
  } catch {
    return undefined;
  } finally {
    if (cwd) rmSync(cwd, { recursive: true });
  }
}

function fileSource(checkout: Checkout, typed: string, nodes: readonly Node[]): Source {
  const { cwd } = checkout;
  const path = resolve(cwd, typed);
  const { hash, size, start } = readFile(path, typed);
  // A link is known both by its own name and by its target's.
  const names = [...new Set([join(realPath(dirname(path)), basename(path)), realPath(path)])];
  const name = relative(realPath(cwd), names[0] ?? path);
  return {
    digest: `sha256:${hash}`,
    name,
    places: () =>
      names.flatMap((real) => {
        const found = locate(real);
        const within = (node: Node) => (found.worktree === "/" ? relative(node.folder ?? "/", real) : found.path);
        // The folder ties together the nodes of one machine; the project's name, its copies on others.
        const byProject = nodes.map((node) => place("file", node.project.toLowerCase(), within(node)));
        return [place("file", found.repository, found.path), ...byProject];
      }),
    show() {
      const bytes = Buffer.concat(start);
      const heading = `${oneLine(name)}, ${size} bytes, SHA-256 ${hash}`;
      if (bytes.includes(0)) return { heading: `${heading}; binary, so NOT SHOWN`, text: "", complete: false };
      return bounded(heading, bytes.toString(), bytes.length < size);
    },
    changesSince(_digest, { text, data }) {
      const bytes = Buffer.concat(start);
      if (data?.complete !== true || bytes.length < size || bytes.includes(0)) return undefined;
      return compare(checkout, text.slice(Number(data.content_at)), bytes);
    },
  };
}

function commitSource(checkout: Checkout, revision: Revision, selection: Selection, nodes: readonly Node[]): Source {
  const { branch, base } = selection;
  const { commit, tree } = revision;
  let places: string[] | undefined;
  let pushes: [Push, ...Push[]] | undefined;
  const ownBranch = () =>
    revision.branch ?? branchesOf(checkout, commit, "--points-at")[0] ?? branchesOf(checkout, commit, "--contains")[0];
  const destinations = () => destinationsOf(checkout, revision, selection, ownBranch);
  const allPushes = (requests: readonly Request[] = []) => {
    if (pushes) return pushes;
    const [first, ...others] = destinations();
    const read = (destination: Destination) => readPush(checkout, revision, destination, rangesIn(requests));
    pushes = [read(first), ...others.map(read)];
    return pushes;
  };
  return {
    digest: `tree:${tree}`,
    name: `${revision.working ? "uncommitted work" : `commit ${commit.slice(0, 12)}`}${revision.branch ? ` on ${revision.branch}` : ""}`,
    places() {
      if (places) return places;
      const branches = revision.branch ? [revision.branch] : branchesOf(checkout, commit, "--points-at");
      if (branch) branches.push(branchName(branch));
      if (branches.length === 0) branches.push("HEAD", ...branchesOf(checkout, commit, "--contains"));
      const owners = [revision.repository, ...nodes.map(({ project }) => project.toLowerCase())];
      places = branches.flatMap((name) => owners.map((owner) => place("branch", owner, name)));
      return places;
    },
    history: (requests) =>
      [...new Set(allPushes(requests).flatMap(({ commits }) => commits.map((earlier) => earlier.tree)))]
        .filter((earlier) => earlier !== tree)
        .map((earlier) => `tree:${earlier}`),
    remedy: selection.remote || branch || isStated(selection) ? () => remedy(allPushes()[0]) : undefined,
    uncovered: (approvedFor) =>
      allPushes(approvedFor(`tree:${tree}`)).flatMap(
        (push) => uncovered(checkout, push, (id) => approvedFor(`tree:${id}`)) ?? [],
      ),
    show() {
      const head = revision.working?.head;
      if (head) {
        const [destination] = destinations();
        readAhead(
          checkout,
          (ahead) => readPush(ahead, revision, destination),
          (ahead) => changesBetween(ahead, head, tree),
          (ahead) => patchBetween(ahead, destination.tip ?? head, tree),
        );
      }
      const from = base && resolveRevision(checkout, base).commit;
      const { heading, text, overflowed, gaps, span, diffAt } = describePush(checkout, allPushes()[0], from);
      return { ...bounded(heading, text, overflowed, gaps), span, diffAt };
    },
    changesSince(digest, body) {
      const earlier = /^tree:([\da-f]{40,64})$/.exec(digest)?.[1];
      if (!earlier) return undefined;
      // A file that the fix removes is only named: what it held may be the very reason for the block.
      const since = (within: Checkout) => patchOf(within, ["--irreversible-delete", earlier, tree, "--"]).text;
      if (hasObject(checkout, earlier)) return since(checkout);
      const { text, data } = asSent(body);
      const [headingAt, contentAt] = [Number(data?.heading_at), Number(data?.content_at)];
      return withRebuiltTree(checkout, earlier, diffIn(text.slice(headingAt, contentAt), text.slice(contentAt)), since);
    },
  };
}

function committedSource(checkout: Checkout, typed: string, selection: Selection, nodes: readonly Node[]): Source {
  const revision = resolveRevision(checkout, typed, !isStated(selection));
  let branches: string[] | undefined;
  return {
    ...commitSource(checkout, revision, selection, nodes),
    isMadeIn(gitDir) {
      const own = isInside(gitDir, revision.repository) && branchOf({ gitDir });
      if (!own || own !== (revision.branch ?? own)) return false;
      // A worktree's branch starts at somebody else's commit, so only one that no other branch has will tell.
      branches ??= branchesOf(checkout, revision.commit, "--contains");
      return branches.length === 1 && branches[0] === own;
    },
    leftOut() {
      // A push is about commits, whatever else is in the work tree.
      const paths = isStated(selection) ? [] : uncommittedPaths(checkout, revision.commit);
      if (paths.length === 0) return undefined;
      const names = someOf(
        paths.map((path) => inline(path)),
        5,
      );
      return `This leaves out uncommitted changes to ${plural(paths.length, "path")} (${names}). To include them, use --working.`;
    },
  };
}

function workingSource(origin: Checkout, selection: Selection, nodes: readonly Node[]): Source {
  const { checkout, revision, discard } = snapshotWorkTree(origin);
  const { working, tree } = revision;
  const uncommitted = () => (working ? changesBetween(checkout, working.head ?? emptyTree(checkout), tree) : []);
  return { ...commitSource(checkout, revision, selection, nodes), uncommitted, discard };
}

/** The file, commit or uncommitted work that a caller names. `nodes` are the nodes whose work it is. */
export function readSource(origin: Origin, selection: Selection, nodes: readonly Node[]): Source {
  const { path, commit, working, branch, base, remote, onto, has } = selection;
  if ([path, commit, working].filter(Boolean).length !== 1)
    throw usageError("Give exactly one of --path <file>, --commit <rev> and --working.");
  if (commit) return committedSource(remembering(origin), commit, selection, nodes);
  if (path) {
    if (branch ?? base ?? remote ?? onto ?? has)
      throw usageError("--branch, --base, --remote, --onto and --has go with --commit or --working, not with --path.");
    return fileSource(origin, path, nodes);
  }
  // The server is outside the agent's sandbox, and a repository's settings can put its work tree anywhere.
  if (origin.via === "mcp") throw usageError("--working cannot be used here. Run the command in the shell.");
  return workingSource(origin, selection, nodes);
}
