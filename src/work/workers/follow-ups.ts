import { usageError } from "../../base/errors.js";
import { agentById, isShared } from "../../directory/agents.js";
import { addressOf } from "../../directory/nodes.js";
import { isLocal } from "../../directory/places.js";
import { isAgentId, nodeOf, writerOf } from "../../log/agents.js";
import type { Mesh } from "../../log/feature.js";
import { type Draft, type Message, OPERATOR } from "../../log/message.js";
import { messageById, repliesIn } from "../../log/read.js";
import { taskIn } from "../tasks/task.js";
import { isInWindow, speaksAcp, workerOf } from "./config.js";
import { threadRun } from "./conversations.js";
import { hasLiveSession } from "./queue.js";
import { lastRun } from "./runs.js";

/** Says on a run's output that a client, or a copy of a session, gave it. Other machines go by that too. */
function sign(mesh: Mesh, draft: Draft, thread: string): void {
  const record = threadRun(mesh, draft.author.id, thread);
  if (record && record.run === lastRun(mesh, draft.author.id)?.id)
    draft.meta = { ...draft.meta, by: record.isCopy ? "copy" : "client" };
}

/** Whether it is a spawned agent whose work only a run commits. */
function isSpawnWithRuns(mesh: Mesh, id: string): boolean {
  const worker = id === nodeOf(id) ? undefined : workerOf(mesh, id);
  return worker !== undefined && (isInWindow(worker) || !hasLiveSession(mesh, id));
}

function isWithClient(mesh: Mesh, node: string, thread: string): boolean {
  const last = repliesIn(mesh, thread).findLast((reply) => writerOf(reply) === node);
  if (last?.meta.by || isSpawnWithRuns(mesh, node)) return true;
  const worker = workerOf(mesh, node);
  const task = worker?.type === "client" || speaksAcp(worker) ? taskIn(mesh, thread) : undefined;
  return Boolean(task?.isOpen && task.owner === node && !hasLiveSession(mesh, node));
}

/** Whoever is in the project has neither the conversation nor the worktree that the reply is about. */
function refuseIfRemoved(mesh: Mesh, agent: string, thread: string): void {
  if (!isLocal(mesh, agent) || !agentById(mesh, agent)?.isGone || !isAgentId(agent)) return;
  if (!repliesIn(mesh, thread).some((reply) => writerOf(reply) === agent && reply.meta.run)) return;
  throw usageError(
    `${addressOf(mesh, agent)} was removed with its worktree, so nothing was sent. For more work: mesh spawn "<task>"`,
  );
}

/** A run would never read a plain reply, so one to a client, from whoever began the thread, becomes a request. */
export function amendFollowUp(mesh: Mesh, draft: Draft): void {
  const { kind, author, parent, meta, to = [] } = draft;
  if (parent && meta?.run) sign(mesh, draft, parent.thread);
  // Nor would a spawned agent read an update that is sent to it alone.
  if (kind === "update" && !parent && to.length === 1 && isSpawnWithRuns(mesh, to[0] ?? "")) draft.kind = "request";
  if (!parent || meta?.run || kind !== "reply") return;
  if (author.id !== OPERATOR && nodeOf(author.id) !== messageById(mesh, parent.thread)?.author) return;
  if (to.length === 1) refuseIfRemoved(mesh, to[0] ?? "", parent.thread);
  const cc = to.filter((node) => meta?.cc?.includes(node) || !isWithClient(mesh, node, parent.thread));
  if (cc.length === to.length) return;
  Object.assign(draft, { kind: "request", meta: { ...meta, cc: cc.length > 0 ? cc : undefined } });
}

export function runMarks(mesh: Mesh, { meta, author }: Message): string[] {
  if (meta.by === "copy") return ["from a read-only copy of its session"];
  // A project's worker has the address of its first agent, whose sibling would take the words for that agent's own.
  return meta.run && !meta.agents?.from && isShared(mesh, author) ? ["from the project's worker"] : [];
}
