import { existsSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { MeshError, usageError } from "../../base/errors.js";
import { touch } from "../../base/files.js";
import { maskSecrets } from "../../base/secrets.js";
import { DAY, formatDuration, HOUR } from "../../base/time.js";
import { agentById } from "../../directory/agents.js";
import { isMissing, rootOfLinked } from "../../directory/checkouts.js";
import { formerFolders } from "../../directory/moves.js";
import { nodeById, shortAddress } from "../../directory/nodes.js";
import { isInside, movedPath } from "../../directory/places.js";
import { clearDeadline, setDeadline } from "../../log/deadlines.js";
import type { Mesh } from "../../log/feature.js";
import { withoutSecrets } from "../../log/masking.js";
import { inline } from "../../mail/frame.js";
import { statePath } from "../../store/layout.js";
import { hasLowTrust } from "../authority/trust.js";
import { CLAIM_DAYS, GLOB_BYTES } from "../limits.js";
import { expandBraces, overlaps } from "./globs.js";
import { type Located, locate, realPath } from "./worktree.js";

// Claims are local state: they are about this machine's checkouts, and never enter the log.

export const CLAIM_EXPIRY = "claims";

/** Its `path` is a pattern, from the top of the worktree. */
export interface Claim extends Located {
  /** The id of the agent that holds it. */
  node: string;
  why: string;
  until: number;
}

/** A claim that ends later than this was timed by a wrong clock. */
const latestExpiry = (mesh: Mesh) => mesh.now() + CLAIM_DAYS * DAY + HOUR;

/** One in a worktree that was removed has ended with it. */
export const currentClaims = (mesh: Mesh): Claim[] =>
  mesh.store
    .all<Claim>(
      "SELECT node, repository, worktree, path, why, until FROM claims WHERE mesh = ? AND until > ? AND until <= ?",
      mesh.name,
      mesh.now(),
      latestExpiry(mesh),
    )
    .filter(({ worktree }) => !isMissing(worktree));

/** The hooks start Node before an edit only while this file exists. */
const watchFile = (mesh: Mesh) => statePath(mesh.store.home, "edit-watch", mesh.name);

/** Drops what has expired, and sets the deadline and the hooks' file to match what is left. */
export function sweepClaims(mesh: Mesh): void {
  const { store } = mesh;
  store.run(
    "DELETE FROM claims WHERE mesh = ? AND (until <= ? OR until > ?)",
    mesh.name,
    mesh.now(),
    latestExpiry(mesh),
  );
  const firstExpiry = () =>
    store.one<{ at: number | null }>("SELECT min(until) AS at FROM claims WHERE mesh = ?", mesh.name).at;
  const at = firstExpiry();
  if (at !== null) {
    setDeadline(mesh, { kind: CLAIM_EXPIRY, ref: "", at });
    touch(watchFile(mesh));
    return;
  }
  clearDeadline(mesh, CLAIM_EXPIRY, "");
  // Only after the commit, and under the lock: neither a crash nor a new claim may leave a claim without the file.
  store.afterCommit(() => store.write(() => firstExpiry() === null && rmSync(watchFile(mesh), { force: true })));
}

/** The patterns that a typed glob means. A folder means all that is in it. */
function patternsOf(cwd: string, glob: string): Located[] {
  if (!glob.trim() || glob.includes("\0"))
    throw usageError("A glob is empty or is not a path. Name a file, a folder or a pattern.");
  if (Buffer.byteLength(glob) > GLOB_BYTES)
    throw usageError(`A glob is over the limit of ${GLOB_BYTES} bytes; shorten it.`);
  return expandBraces(glob.trim().normalize("NFC")).map((pattern) => {
    const real = realPath(resolve(cwd, pattern));
    const isFolder = pattern.endsWith("/") || (existsSync(real) && statSync(real).isDirectory());
    return locate(isFolder ? join(real, "**") : real);
  });
}

function rivals(claims: readonly Claim[], node: string, wanted: Located): Claim[] {
  // Where the file system ignores letter case, as a Mac's does, `Src/*` and `src/*` are the same files.
  const ignoresCase = existsSync(join(wanted.worktree, ".GIT"));
  const spelled = ({ path }: Located) => (ignoresCase ? path.toLowerCase() : path);
  return claims.filter(
    (claim) =>
      claim.repository === wanted.repository &&
      (claim.node !== node || claim.worktree !== wanted.worktree) &&
      overlaps(spelled(claim), spelled(wanted)),
  );
}

/** A low-trust node's claims stand, but its words reach nobody. */
export const reasonFor = (mesh: Mesh, { node, why }: Claim): string =>
  hasLowTrust(mesh, node) ? "" : maskSecrets(why);

/** From the top of its repository or, outside any, in full. */
export const shownPath = ({ worktree, path }: Located): string => (worktree === "/" ? `/${path}` : path);

function describeRival(mesh: Mesh, wanted: Located, claim: Claim): string {
  const where = claim.worktree === wanted.worktree ? "" : ` in worktree ${inline(claim.worktree)}`;
  const as = claim.path === wanted.path ? "" : ` as ${inline(shownPath(claim))}`;
  const why = reasonFor(mesh, claim);
  const left = formatDuration(claim.until - mesh.now());
  return `${inline(shownPath(wanted))} is claimed by ${shortAddress(mesh, claim.node)}${as}${where}, for ${left} more${why ? `: ${inline(why, 300)}` : "."}`;
}

function conflicts(mesh: Mesh, node: string, wanted: readonly Located[]): string[] {
  const claims = currentClaims(mesh);
  const found = wanted.flatMap((one) => rivals(claims, node, one).map((claim) => ({ one, claim })));
  const lines = found.slice(0, 5).map(({ one, claim }) => describeRival(mesh, one, claim));
  return found.length > lines.length ? [...lines, `${found.length - lines.length} more: mesh claim list`] : lines;
}

/** Claims all of the globs or none. Claiming one's own again renews it. */
export function claimFiles(
  mesh: Mesh,
  node: string,
  { cwd, globs, why, ttl }: { cwd: string; globs: readonly string[]; why?: string; ttl: number },
): Claim[] {
  const wanted = globs.flatMap((glob) => patternsOf(cwd, glob));
  const reason = why && withoutSecrets(mesh, "reason", why);
  return mesh.store.write(() => {
    const lines = conflicts(mesh, node, wanted);
    if (lines.length > 0) {
      throw new MeshError(
        "stopped",
        `Nothing was claimed.\n${lines.join("\n")}\nAsk its holder with \`mesh ask --to <holder>\`, or wait.`,
      );
    }
    const until = mesh.now() + ttl;
    const claims = wanted.map((one) => ({
      ...one,
      node,
      until,
      ...mesh.store.one<{ why: string }>(
        `INSERT INTO claims (mesh, node, worktree, path, repository, why, until)
          VALUES (?1, ?2, ?3, ?4, ?5, coalesce(?6, ''), ?7)
          ON CONFLICT DO UPDATE SET why = coalesce(?6, why), until = ?7 RETURNING why`,
        ...[mesh.name, node, one.worktree, one.path, one.repository, reason ?? null, until],
      ),
    }));
    sweepClaims(mesh);
    return claims;
  });
}

/** Releases the claims that `isMeant` picks. */
export function releaseClaims(mesh: Mesh, isMeant: (claim: Claim) => boolean): Claim[] {
  return mesh.store.write(() => {
    const released = currentClaims(mesh).filter(isMeant);
    for (const { node, worktree, path } of released) {
      const sql = "DELETE FROM claims WHERE mesh = ? AND node = ? AND worktree = ? AND path = ?";
      mesh.store.run(sql, mesh.name, node, worktree, path);
    }
    if (released.length > 0) sweepClaims(mesh);
    return released;
  });
}

/** Picks the claims that these globs name, or with none all, but leaves those of the repository's other worktrees. */
export function claimsNamed(cwd: string, globs: readonly string[], everywhere = false): (claim: Claim) => boolean {
  const here = locate(realPath(cwd));
  const named = globs.flatMap((glob) => patternsOf(cwd, glob));
  return (claim) =>
    (everywhere || claim.worktree === here.worktree || claim.repository !== here.repository) &&
    (named.length === 0 ||
      named.some(({ repository, path }) => claim.repository === repository && claim.path === path));
}

/** Who else has claimed the files that a node is about to edit, and why. */
export function editWarnings(mesh: Mesh, node: string, paths: readonly string[]): string[] {
  // With no command run since the last claim expired, this is what lets the hooks fall idle again.
  if (currentClaims(mesh).length === 0) mesh.store.writeIfFree(() => sweepClaims(mesh));
  const lines = conflicts(
    mesh,
    node,
    paths.map((path) => locate(realPath(path.normalize("NFC")))),
  );
  return lines.length > 0 ? [...lines, "Agree with its holder (mesh ask) before you change it."] : [];
}

/** Takes claims along when a project's folder has moved, alone or with its repository. */
export function moveClaims(mesh: Mesh, node: string): void {
  const [[former], folder] = [formerFolders(mesh, node), nodeById(mesh, node)?.folder];
  if (!former || !folder || !isMissing(former)) return;
  const to = locate(folder).repository;
  const follow = ({ node: agent, repository, worktree, path }: Claim): Located | undefined => {
    if (isInside(former, repository) && isMissing(repository)) {
      const kept = movedPath(worktree, repository, to);
      const gitDir = isMissing(kept) && agentById(mesh, agent)?.seat?.worktree;
      return { repository: to, worktree: (gitDir && rootOfLinked(gitDir)) || kept, path };
    }
    const claimed = join(worktree, path);
    return isInside(claimed, former) ? locate(movedPath(claimed, former, folder)) : undefined;
  };
  const claims = mesh.store.all<Claim>("SELECT node, repository, worktree, path FROM claims WHERE mesh = ?", mesh.name);
  for (const claim of claims) {
    const moved = follow(claim);
    if (!moved) continue;
    mesh.store.run(
      `UPDATE OR REPLACE claims SET repository = ?, worktree = ?, path = ?
        WHERE mesh = ? AND node = ? AND worktree = ? AND path = ?`,
      ...[moved.repository, moved.worktree, moved.path, mesh.name, claim.node, claim.worktree, claim.path],
    );
  }
}

/** Ends an agent's claims for good, so that none returns with a new worktree in the same place. */
export function dropClaimsOf(mesh: Mesh, agent: string): void {
  if (mesh.store.run("DELETE FROM claims WHERE mesh = ? AND node = ?", mesh.name, agent).changes > 0) sweepClaims(mesh);
}
