import { existsSync, statSync } from "node:fs";
import { basename } from "node:path";
import { usageError } from "../base/errors.js";
import { someOf } from "../base/text.js";
import type { Mesh } from "../log/feature.js";
import { getState, setState } from "../log/local-state.js";
import { describeNode, nodesMatching } from "./addresses.js";
import { everyAgentOf } from "./agents.js";
import { isMissing } from "./checkouts.js";
import { nameKey } from "./names.js";
import { joinedNodes, type Node } from "./nodes.js";
import { movedPath, type Place } from "./places.js";
import { seatAgent } from "./seating.js";

// A project that was moved or renamed is a node whose folder is gone.

/** What a folder keeps when it moves within a disk. The inode alone is soon given to another. */
function markOf(folder: string): string | undefined {
  const { ino, birthtimeNs } = statSync(folder, { bigint: true });
  return birthtimeNs > 0 ? `${ino} ${birthtimeNs}` : undefined;
}

export const rememberFolder = (mesh: Mesh, node: string, { folder }: Place): void =>
  setState(mesh, `folder:${node}`, markOf(folder) ?? "");

/** Where a node's folder was before each of its moves, the latest first. */
export const formerFolders = (mesh: Mesh, node: string): string[] =>
  JSON.parse(getState<string>(mesh, `former-folders:${node}`) ?? "[]");

/** Takes a node's agents along. A worktree is known by its git folder, which moved with the repository. */
export function recordMove(mesh: Mesh, { id, folder: from }: Node, { folder: to, checkouts: [checkout] }: Place): void {
  if (!from) return;
  setState(mesh, `former-folders:${id}`, JSON.stringify([...new Set([from, ...formerFolders(mesh, id)])]));
  for (const { id: agent, seat } of everyAgentOf(mesh, id)) {
    if (!seat) continue;
    const hasMoved = checkout && seat.worktree && isMissing(seat.worktree);
    const worktree = hasMoved ? `${checkout.common}/worktrees/${basename(seat.worktree)}` : seat.worktree;
    seatAgent(mesh, agent, { ...seat, worktree, folder: movedPath(seat.folder, from, to) });
  }
}

export const homelessNodes = (mesh: Mesh): Node[] =>
  joinedNodes(mesh).filter(({ folder }) => folder && !existsSync(folder));

/** The nodes whose folder this one was, or else those of this name whose folder is gone. */
export function nodesMovedTo(mesh: Mesh, { folder }: Place, project: string): Node[] {
  const homeless = homelessNodes(mesh);
  const mark = markOf(folder);
  const same = homeless.filter(({ id }) => mark && getState<string>(mesh, `folder:${id}`) === mark);
  return same.length > 0 ? same : homeless.filter((node) => nameKey(node.project) === nameKey(project));
}

/** For `--replace`, which says that the project has moved: the only node that it can be, or the one that `--as` names. */
export function chooseMoved(mesh: Mesh, chosen: string | undefined): Node | undefined {
  const named = chosen === undefined ? undefined : nodesMatching(mesh.store, chosen).map(({ id }) => id);
  const choices = homelessNodes(mesh).filter(({ id }) => !named || named.includes(id));
  if (choices.length < 2) return choices[0];
  throw usageError(`--replace could mean ${someOf(choices.map(describeNode))}. Say which with --as <id>.`);
}
