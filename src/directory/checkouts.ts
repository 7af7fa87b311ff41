import { existsSync, lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { textAt } from "../base/files.js";

// What git's own files say about checkouts. Git is never run: this is on the way of every command and hook.

export interface Checkout {
  root: string;
  /** Its own git folder, which for a linked worktree is inside `common`. */
  gitDir: string;
  /** The git folder that all checkouts of the repository share. */
  common: string;
}

export const isLinked = ({ gitDir, common }: Checkout): boolean => gitDir !== common;

/** The one folder that stands for a repository in every layout: its main checkout, or else its git folder. */
export const repositoryOf = ({ common }: Checkout): string => (basename(common) === ".git" ? dirname(common) : common);

/** A path that git keeps in a small file. */
function pathIn(file: string): string | undefined {
  const text = textAt(file);
  return text === undefined ? undefined : resolve(dirname(file), text.replace(/^gitdir:/, "").trim());
}

/** A real path's `.git`. With a thousand projects, `join` would take as long as looking there. */
export const gitEntryOf = (root: string): string => (root === "/" ? "/.git" : `${root}/.git`);

/** The checkout whose top is exactly this real path. */
export function checkoutAt(root: string): Checkout | undefined {
  const entry = gitEntryOf(root);
  try {
    const found = lstatSync(entry, { throwIfNoEntry: false });
    if (!found || found.isDirectory()) return found && { root, gitDir: entry, common: entry };
    const gitDir = realpathSync.native(pathIn(entry) ?? entry);
    const common = pathIn(join(gitDir, "commondir"));
    return { root, gitDir, common: common ? realpathSync.native(common) : gitDir };
  } catch {
    return undefined;
  }
}

export const hasWorktrees = ({ common }: Checkout): boolean => existsSync(`${common}/worktrees`);

/** The git folders of a repository's linked worktrees. */
export function linkedGitDirs(common: string): string[] {
  const folder = `${common}/worktrees`;
  return existsSync(folder) ? readdirSync(folder).map((name) => `${folder}/${name}`) : [];
}

/** Where git says that a linked worktree is. */
export function rootOfLinked(gitDir: string): string | undefined {
  const entry = pathIn(join(gitDir, "gitdir"));
  return entry && dirname(entry);
}

/** Whether a folder is certainly not there. One that a sandbox forbids to look at may be. */
export function isMissing(path: string): boolean {
  try {
    return !statSync(path, { throwIfNoEntry: false });
  } catch {
    return false;
  }
}

/** Whether a linked worktree was removed, with git or without. One that is locked may be on a disk that is unplugged. */
export const isRemoved = (gitDir: string): boolean =>
  isMissing(gitDir) || (isMissing(rootOfLinked(gitDir) ?? gitDir) && isMissing(`${gitDir}/locked`));

/** Undefined with a detached head, and where the branch is not kept in a file. */
export const branchOf = ({ gitDir }: Pick<Checkout, "gitDir">): string | undefined =>
  /^ref: refs\/heads\/(?!\.invalid)(\S{1,250})/.exec(textAt(`${gitDir}/HEAD`) ?? "")?.[1];

/** Whether a real path is in a worktree whose repository is no longer where it was. */
export function isStranded(folder: string): boolean {
  const entry = join(folder, ".git");
  if (!existsSync(entry)) return folder !== dirname(folder) && isStranded(dirname(folder));
  return checkoutAt(folder) === undefined && isMissing(pathIn(entry) ?? entry);
}
