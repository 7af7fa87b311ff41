import { existsSync, mkdirSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { stateError } from "../../base/errors.js";
import { oneLine } from "../../base/text.js";
import { runGit } from "../../quorum/git/run.js";
import { pick } from "../../store/home.js";
import type { SpawnedWorker } from "../workers/config.js";

// Git runs here outside any sandbox, on a repository whose hooks and configuration an agent may have written. So it is
// given a git folder of the mesh's own, which shares the repository's objects and branches and has no hook or setting.

/** Not `logs`: git appends to a reflog through any link that was put in its place. */
const SHARED = ["objects", "refs", "packed-refs", "shallow", "info"];

/** The settings that are carried over. None names a program. */
const HARMLESS =
  /^(user\.(name|email)|core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile))$/;

/** Gives what git prints, or throws. */
export type Git = (args: string[], options?: { input?: string; index?: string }) => string;

export function openGit({ env: fixed, worktree }: SpawnedWorker): Git {
  const { common, gitDir, root, own } = worktree;
  const basics = pick(fixed, ["PATH", "HOME", "XDG_CONFIG_HOME", "TZ"]);
  const listing = runGit({ cwd: "/", env: { ...basics, GIT_DIR: common } }, ["config", "--list", "-z"]);
  if (!listing.ok) throw stateError(`git says: ${listing.error}`);
  const settings = new Map(
    listing.text.split("\0").map((entry) => entry.split("\n", 2) as [string, string | undefined]),
  );
  if (settings.get("extensions.refstorage") === "reftable")
    throw stateError("the repository keeps its branches in a reftable, which spawning does not support");

  const folder = `${own}/git`;
  // The repository may have moved since.
  if (!existsSync(`${folder}/HEAD`) || readlinkSync(`${folder}/objects`) !== `${common}/objects`) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    for (const name of SHARED) symlinkSync(`${common}/${name}`, `${folder}/${name}`);
    const format = settings.get("extensions.objectformat") === "sha256" ? "sha256" : "sha1";
    writeFileSync(`${folder}/config`, `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${format}\n`);
    writeFileSync(`${folder}/HEAD`, "ref: refs/heads/agent-mesh-unborn\n");
  }
  const flags = [["user.name", "Agent Mesh"], ["user.email", "agent-mesh@localhost"], ...settings]
    .filter(([key = ""]) => HARMLESS.test(key))
    .flatMap(([key, value]) => ["-c", value === undefined ? `${key}` : `${key}=${value}`]);
  const alone = { GIT_DIR: folder, GIT_WORK_TREE: root, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  return (args, { input, index = `${gitDir}/index` } = {}) => {
    const env = { ...basics, ...alone, GIT_INDEX_FILE: index, TMPDIR: own };
    const { ok, text, error, overflowed } = runGit({ cwd: root, env }, [...flags, ...args], undefined, input);
    if (!ok || overflowed) throw stateError(`git ${args[0]} failed: ${oneLine(error, 300) || "it gave no reason"}`);
    return text.replace(/\n$/, "");
  };
}
