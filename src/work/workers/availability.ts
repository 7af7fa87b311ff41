import { accessSync, constants, existsSync } from "node:fs";
import { formatDuration } from "../../base/time.js";
import { knownClients } from "../../clients/known.js";
import { atWorkUntil } from "../../directory/last-command.js";
import { describeCopy, isCatchingUp, isPausedCopy } from "../../links/machines/copy.js";
import type { Mesh, Reach } from "../../log/feature.js";
import { isUpRunning } from "../../store/heartbeats.js";
import { finishedInWindow } from "../spawning/handing-in.js";
import { inspectPane } from "../tmux/pane.js";
import type { Worker } from "./config.js";
import { programOf } from "./environment.js";
import { lastRun, midnight, runsToday } from "./runs.js";

/** A sandbox lets its agent write `state/` at most, and a run started from inside would be shut in with it. */
export function mayStartProcesses(mesh: Mesh): boolean {
  try {
    accessSync(mesh.store.home.config, constants.W_OK);
    return !knownClients.some(({ sandboxSign }) => sandboxSign && mesh.env[sandboxSign]);
  } catch {
    return false;
  }
}

export interface Obstacle {
  why: string;
  /** When it ends by itself, if it does. */
  until?: number;
}

/** Why no run of this worker can start now, whoever tries. */
export const obstacleTo = (mesh: Mesh, worker: Worker): Obstacle | undefined =>
  obstacleInAnyFolder(mesh, worker) ?? folderInUse(mesh, worker);

export function folderInUse(mesh: Mesh, worker: Worker): Obstacle | undefined {
  const until = worker.type !== "tmux" && worker.write && !worker.worktree && atWorkUntil(mesh, worker.node);
  return until ? { why: "its worker writes, and an agent without hooks is at work in its folder", until } : undefined;
}

/** The obstacles that also stop an agent that it spawns, which has a folder of its own. */
export function obstacleInAnyFolder(mesh: Mesh, worker: Worker): Obstacle | undefined {
  if (isPausedCopy(mesh)) return { why: describeCopy(mesh) };
  if (worker.type !== "tmux" && worker.write && isCatchingUp(mesh)) {
    return {
      why: "its machine was restored and has not synced since, so the task may be done already. Run: mesh sync",
    };
  }
  const now = mesh.now();
  const until = lastRun(mesh, worker.node)?.pausedUntil ?? 0;
  if (until > now)
    return { why: `its worker hit a usage limit, which resets in ${formatDuration(until - now)}`, until };
  if (runsToday(mesh, worker.node) >= worker.budget && finishedInWindow(mesh, worker).length === 0) {
    return { why: `its worker's budget of ${worker.budget} runs a day is spent`, until: midnight(now, 1) };
  }
  // A worktree is made by its first run.
  const missing = [programOf(worker), worker.worktree?.common ?? worker.folder].find((path) => !existsSync(path));
  return missing ? { why: `its worker needs ${missing}, which is gone. Set it again: mesh worker set` } : undefined;
}

/** Whether mail sent from this process would reach the worker now. */
export function routeOf(mesh: Mesh, worker: Worker): Reach {
  const obstacle = obstacleTo(mesh, worker);
  if (obstacle) return { mode: "manual", why: obstacle.why };
  const isFree = mayStartProcesses(mesh);
  // The process that supervises a run stands in for `mesh up` towards whatever that run sends.
  if (!isFree && !mesh.env.MESH_WORKER && !isUpRunning(mesh.store.home)) {
    return { mode: "manual", why: "its worker cannot be started from this sandbox; the user can run `mesh up`" };
  }
  if (worker.type !== "tmux") return { mode: "unattended", why: "a worker answers" };
  if (!isFree) return { mode: "unattended", why: "`mesh up` wakes its tmux pane if the prompt is empty" };
  const { state, why } = inspectPane(worker);
  return { mode: state === "ready" || state === "busy" || state === "typed" ? "active_session" : "manual", why };
}
