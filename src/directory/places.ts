import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { MINUTE } from "../base/time.js";
import { nodeOf } from "../log/agents.js";
import type { Mesh } from "../log/feature.js";
import type { Store } from "../store/store.js";
import { type Checkout, checkoutAt, gitEntryOf, isLinked, isMissing, repositoryOf } from "./checkouts.js";
import { directoryChanged, remembered, seenAt } from "./memo.js";
import { type Node, nodesWithId } from "./nodes.js";

// Which folder each local node lives in. Paths are local state, and never enter the log.

export interface Place {
  /** The real path, free of symlinks. */
  folder: string;
  /** The same folder as every checkout of its repository knows it: see `repositoryOf`. */
  mainFolder: string;
  /** The folders that could own it, nearest first: its ancestors, with a worktree's counterparts after its own. */
  owners: string[];
  checkouts: Checkout[];
  /** The nearest of them that is a linked worktree. */
  worktree?: Checkout;
}

function ancestors(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestors(parent)];
}

export const isInside = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);

/** Where a path is once the folder `from` has become `to`. */
export const movedPath = (path: string, from: string, to: string): string =>
  isInside(path, from) ? join(to, relative(from, path)) : path;

/** The checkouts that a real path is in, the nearest first, up to one that holds its own git folder. */
export const checkoutsOf = (folder: string): Checkout[] => seenAt(folder, findCheckouts);

function findCheckouts(folder: string): Checkout[] {
  const [own, parent] = [checkoutAt(folder), dirname(folder)];
  const outer = parent === folder || own?.gitDir === gitEntryOf(folder) ? [] : checkoutsOf(parent);
  return own ? [own, ...outer] : outer;
}

const counterpartOf = (folder: string, checkout: Checkout | undefined): string =>
  checkout ? join(repositoryOf(checkout), relative(checkout.root, folder)) : folder;

export function placeOf(cwd: string): Place {
  if (isMissing(cwd)) return { folder: cwd, mainFolder: cwd, owners: [cwd], checkouts: [] };
  const folder = realpathSync.native(cwd);
  const checkouts = checkoutsOf(folder);
  const owners = ancestors(folder).flatMap((owner, depth) => {
    const checkout = checkouts.find(({ root }) => root === owner);
    const isApart = checkout && repositoryOf(checkout) !== owner;
    return isApart ? [owner, ...ancestors(counterpartOf(folder, checkout)).slice(0, depth + 1)] : owner;
  });
  const mainFolder = counterpartOf(folder, checkouts[0]);
  return { folder, mainFolder, owners, checkouts, worktree: checkouts.find(isLinked) };
}

/** The same for a folder that may have been removed since, such as a worktree inside its repository. */
export function formerPlaceOf(path: string): Place {
  const folder = resolve(path);
  if (existsSync(folder)) return placeOf(folder);
  const parent = formerPlaceOf(dirname(folder));
  const [own, main] = [join(parent.folder, basename(folder)), join(parent.mainFolder, basename(folder))];
  return { folder: own, mainFolder: main, owners: [own, main, ...parent.owners], checkouts: parent.checkouts };
}

type Row = { node: string; mesh: string; folder: string; mainFolder: string };

/** 0.1.0 recorded a submodule, or a checkout whose git folder is elsewhere, as its own main folder. */
const corrected = (row: Row): Row =>
  row.folder === row.mainFolder ? { ...row, mainFolder: counterpartOf(row.folder, checkoutsOf(row.folder)[0]) } : row;

const COLUMNS = "node, mesh, folder, main_folder AS mainFolder";

/** The nodes that could own a place, in groups of equal claim, the strongest first. */
function claimants(store: Store, { owners, worktree }: Place): Node[][] {
  const rows =
    worktree && repositoryOf(worktree) === worktree.common
      ? store.all<Row>(`SELECT ${COLUMNS} FROM places`).map(corrected)
      : store.all<Row>(
          `SELECT DISTINCT ${COLUMNS} FROM json_each(?) j JOIN places ON folder = j.value OR main_folder = j.value`,
          JSON.stringify(owners),
        );
  // A node joined in this very folder comes before one joined in another worktree of it.
  const groups = owners.flatMap((owner) => [
    rows.filter(({ folder }) => folder === owner),
    rows.filter(({ folder, mainFolder }) => mainFolder === owner && folder !== owner),
  ]);
  return groups
    .map((group) => group.flatMap(({ node, mesh }) => nodesWithId(store, node).filter((found) => found.mesh === mesh)))
    .filter((nodes) => nodes.length > 0);
}

/** The nodes of the nearest folder that has any which `accept` takes, in every mesh, those that left included. */
export function nodesAt(store: Store, place: Place, accept: (node: Node) => boolean): Node[] {
  const groups = remembered(store, `at ${place.folder}\0${place.mainFolder}`, () => claimants(store, place));
  return groups.find((nodes) => nodes.some(accept))?.filter(accept) ?? [];
}

export function setPlace(mesh: Mesh, node: string, { folder, mainFolder }: Place): void {
  mesh.store.run(
    "REPLACE INTO places (node, mesh, folder, main_folder, seen_at) VALUES (?, ?, ?, ?, ?)",
    node,
    mesh.name,
    folder,
    mainFolder,
    mesh.now(),
  );
  directoryChanged(mesh.store);
}

/** A subquery for the ids of this machine's nodes and their agents, for queries that would be slow with a list of them. */
export const LOCAL_NODES = "SELECT node FROM places UNION ALL SELECT agent FROM seats";

const localNodes = ({ store, name }: Mesh): Set<string> =>
  remembered(store, `local ${name}`, () => {
    const sql = "SELECT json_group_array(node) AS ids FROM places WHERE mesh = ?";
    return new Set(JSON.parse(store.one<{ ids: string }>(sql, name).ids));
  });

export const localNodeIds = (mesh: Mesh): string[] => [...localNodes(mesh)];

/** The node and the others that have joined the same project's folder, even if they left. */
export const nodesInFolderOf = (mesh: Mesh, node: string): string[] =>
  mesh.store
    .tuples<[string]>(
      "SELECT node FROM places WHERE mesh = ? AND main_folder = (SELECT main_folder FROM places WHERE node = ?)",
      mesh.name,
      node,
    )
    .flat();

export const isLocal = (mesh: Mesh, node: string): boolean => localNodes(mesh).has(nodeOf(node));

export const mainFolderOf = ({ store }: Mesh, node: string): string | undefined =>
  remembered(
    store,
    `main ${node}`,
    () => store.all<Row>(`SELECT ${COLUMNS} FROM places WHERE node = ?`, node).map(corrected)[0]?.mainFolder,
  );

/** Records that the node is about, seldom enough to cost commands nothing. */
export function checkIn(mesh: Mesh, node: Node): void {
  const now = mesh.now();
  if (Math.abs(now - (node.seenAt ?? 0)) < Math.min(MINUTE, (node.every ?? Number.POSITIVE_INFINITY) / 4)) return;
  mesh.store.writeIfFree(() => {
    mesh.store.run("UPDATE places SET seen_at = ? WHERE node = ?", now, node.id);
    directoryChanged(mesh.store);
  });
}

/** The node's folder in the caller's own checkout; undefined if the caller is elsewhere, as `state/` is not to be trusted with paths. */
export function ownFolder({ folder, mainFolder, owners }: Place, node: Node): string | undefined {
  if (!node.folder || !owners.includes(node.folder)) return undefined;
  return ancestors(folder).includes(node.folder) ? node.folder : resolve(folder, relative(mainFolder, node.folder));
}
