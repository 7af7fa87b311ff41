import { fstatSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { usageError } from "../../base/errors.js";
import { oneLine } from "../../base/text.js";
import type { Origin } from "../../directory/identity.js";
import { isInside } from "../../directory/places.js";
import { copyFoldersOf } from "../../log/attachment-copies.js";
import type { Mesh } from "../../log/feature.js";
import { realPath } from "../../quorum/claims/worktree.js";
import type { Worker } from "./config.js";

// A client keeps a run in its folder but lets it run `mesh`, which therefore must read no further for it. A run's bounds
// are in a variable, since an allow rule for `mesh` matches no command that sets one.

export const BOUNDS = "MESH_RUN_FOLDERS";

export const boundsFor = (mesh: Mesh, { folder, node }: Worker) => ({
  [BOUNDS]: JSON.stringify([realPath(folder), ...copyFoldersOf(mesh, node)]),
});

type Bounded = Pick<Origin, "cwd" | "env" | "bounds">;

const boundsOf = ({ env, bounds }: Bounded): string[] | undefined =>
  env[BOUNDS] ? JSON.parse(env[BOUNDS]) : bounds?.();

function requireInside(folders: string[], real: string, name: string): void {
  if (folders.some((folder) => isInside(real, folder))) return;
  const remedy = folders[0] ? `Use a file in ${oneLine(folders[0], 1000)}.` : "Run the command in the shell.";
  throw usageError(`${name} is outside this agent's folder, and was not read. ${remedy}`);
}

/** Refuses a path that leads out of the caller's bounds, whether or not it exists. Gives the path to open. */
export function inBounds(origin: Bounded, path: string): string {
  const bounds = boundsOf(origin);
  if (!bounds) return path;
  const real = realPath(resolve(origin.cwd, path));
  requireInside(bounds, real, `"${oneLine(path, 400)}"`);
  return real;
}

/** The same for what may be a stream: `-`, or the pipe of `<(…)`. `< path` makes it a file; a heredoc's has no name. */
export function inputInBounds(origin: Bounded, path: string): string {
  const bounds = boundsOf(origin);
  if (!bounds) return path;
  const descriptor = /^\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(path)?.[1];
  if (descriptor && descriptor !== "0" && statSync(path, { throwIfNoEntry: false })?.isFIFO()) return path;
  if (path !== "-" && path !== "/dev/stdin" && descriptor !== "0") return inBounds(origin, path);
  const input = fstatSync(0);
  if (input.isFile() && input.nlink > 0) requireInside(bounds, realPath("/dev/stdin"), "Standard input");
  return "-";
}
