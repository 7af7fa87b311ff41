import { oneLine } from "../../base/text.js";
import { formatDuration, MINUTE } from "../../base/time.js";
import { nodeById } from "../../directory/nodes.js";
import { type CheckIn, checkIns } from "../../directory/silence.js";
import { gather } from "../../log/contain.js";
import type { Check, Mesh } from "../../log/feature.js";
import { getState } from "../../log/local-state.js";
import { isLocked } from "../../store/locks.js";
import { dueTime, schedulesOf } from "../../work/schedules/schedules.js";
import { type Worker, workersOf } from "../../work/workers/config.js";
import { describeWorker } from "../../work/workers/list.js";
import { waitingFor } from "../../work/workers/queue.js";
import { lastRun, lastSuccess } from "../../work/workers/runs.js";
import { lockPath } from "../../work/workers/start.js";
import { triageModel } from "../settings.js";
import { OLLAMA_FAULT } from "../triage/triage.js";
import { unchecked } from "./report.js";

/** How long work may be due with nothing starting it. It allows for a `mesh tick` every quarter of an hour. */
const UNSERVED_MS = 20 * MINUTE;

const NOBODY_RUNS = "Start `mesh up`, or run `mesh tick` from cron";

function checkWorker(mesh: Mesh, worker: Worker): Check {
  const { node, state, detail, used, budget } = describeWorker(mesh, worker);
  const check = (ok: boolean, text: string): Check => ({
    part: `worker ${node}`,
    ok,
    detail: text,
    lastSuccess: lastSuccess(mesh, worker.node),
  });
  if (state === "failed") return check(false, `${detail}. Fix the cause, then send it work or set the worker again`);
  if (state === "broken" || state === "waiting_for_person") return check(false, detail);
  if (lastRun(mesh, worker.node)?.outcome === "running" && isLocked(lockPath(mesh, worker.node)) === false) {
    return check(false, "its run was cut off. `mesh tick` passes the work on");
  }
  const waited = Math.max(0, ...waitingFor(mesh, worker).map(({ at }) => mesh.now() - at));
  if (state === "idle" && waited > UNSERVED_MS) {
    return check(false, `mail has waited ${formatDuration(waited)} for it; ${detail || NOBODY_RUNS}`);
  }
  return check(true, `${detail || state}; ${used} of ${budget} runs used today`);
}

function checkSchedules(mesh: Mesh): Check[] {
  return schedulesOf(mesh).map((schedule) => {
    const part = `schedule ${schedule.id}`;
    if (schedule.nodes.every((id) => nodeById(mesh, id)?.hasLeft !== false)) {
      const detail = `its project is no longer in the mesh. Join it again, or run: mesh schedule remove ${schedule.id}`;
      return { part, ok: false, detail };
    }
    const late = mesh.now() - dueTime(mesh, schedule);
    const ok = late < UNSERVED_MS;
    const detail = late < 0 ? `next in ${formatDuration(-late)}` : `due ${formatDuration(late)} ago`;
    return {
      part,
      ok,
      detail: ok ? detail : `${detail}, and nothing fired it. ${NOBODY_RUNS}`,
    };
  });
}

function checkTriage(mesh: Mesh): Check[] {
  const model = mesh.config.get(triageModel());
  const fault = model ? getState<string>(mesh, OLLAMA_FAULT) : undefined;
  if (!fault?.startsWith(`${model}: `)) return [];
  const detail =
    `Ollama gave no verdict (${oneLine(fault)}). Start it, and the next update that needs it will clear this; ` +
    "or run: mesh config unset triage.ollama";
  return [{ part: "triage", ok: false, detail }];
}

/** Alerts tell parts apart by name, so where two nodes share a project's name, each part also gets its node's id. */
function namedApart(checks: readonly (readonly [node: string, Check])[]): Check[] {
  const uses = new Map<string, number>();
  for (const [, { part }] of checks) uses.set(part, (uses.get(part) ?? 0) + 1);
  const isShared = (name: string) => uses.get(name) !== 1;
  return checks.map(([node, check]) => (isShared(check.part) ? { ...check, part: `${check.part} ${node}` } : check));
}

const checkNode = ({ node, at, isMissed, detail }: CheckIn): Check => ({
  part: `node ${node.project}`,
  ok: !isMissed,
  detail,
  lastSuccess: at,
});

const checkNodes = (mesh: Mesh) => namedApart(checkIns(mesh).map((checkIn) => [checkIn.node.id, checkNode(checkIn)]));

const checkWorkers = (mesh: Mesh) =>
  namedApart(workersOf(mesh).map((worker) => [worker.node, checkWorker(mesh, worker)]));

export const brainChecks = (mesh: Mesh): Check[] =>
  gather(mesh, [checkNodes, checkWorkers, checkSchedules, checkTriage], (check) => check(mesh), unchecked);
