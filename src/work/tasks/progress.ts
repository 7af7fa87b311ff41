import { findSession, WORKER } from "../../directory/sessions.js";
import { writerOf } from "../../log/agents.js";
import type { Mesh } from "../../log/feature.js";
import { getState, setState } from "../../log/local-state.js";
import { type Message, OPERATOR } from "../../log/message.js";
import { logEnd, messageById, repliesIn } from "../../log/read.js";
import { deliveryTo } from "../../mail/deliveries.js";
import { lastOfferedTo } from "../../mail/lookups.js";
import { workerOf } from "../workers/config.js";
import { lastRun } from "../workers/runs.js";
import { isOwner, RELEASE, TASK, type Task } from "./task.js";

/**
 * - `queued`: nobody has seen it.
 * - `offered`: a waiter or monitor printed it, which proves nothing.
 * - `running`: a worker run has it.
 * - `taken`: an agent has it, and must be assumed able to write.
 * - `unassigned`: its owner released it or left.
 * - `remote`: it went to another machine, which does not say what has been read.
 */
export type Progress = "queued" | "offered" | "running" | "taken" | "unassigned" | "remote";

/** How far a local recipient has got with a message; undefined if it has no delivery. */
export function deliveryProgress(mesh: Mesh, message: Message, node: string): Progress | undefined {
  const state = deliveryTo(mesh, message.n, node)?.state;
  if (!state) return undefined;
  if (state === "expired") return "unassigned";
  const run = workerOf(mesh, node) && lastRun(mesh, node);
  if (run?.outcome === "running" && run.messages.includes(message.id)) return "running";
  if (state === "read" || state === "answered") return "taken";
  // A hook puts the text straight before the model, whose turn may well outlast the lease.
  const holder = lastOfferedTo(mesh, message.n, node);
  const session = holder?.type === "session" ? findSession(mesh.store, [holder.id]) : undefined;
  if (session && session.client !== WORKER && session.endedAt === null) return "taken";
  return state === "offered" ? "offered" : "queued";
}

/** Whether it is no longer this recipient's to do: a task that was cancelled or moved, or what the operator has closed. */
export function isWithdrawn(mesh: Mesh, message: Message, node: string): boolean {
  const delivery = deliveryTo(mesh, message.n, node);
  // A cancellation from another machine only closes the delivery.
  if (message.kind === TASK) return !!delivery && !delivery.open && delivery.state !== "answered";
  return !!delivery?.closedBy && messageById(mesh, delivery.closedBy)?.author === OPERATOR;
}

const exitKey = (attempt: Message) => `exit:${attempt.id}`;

/** Notes that the session or run which had a task has ended, so that what it said no longer shows work in progress. */
export const noteExit = (mesh: Mesh, { current }: Task): void => setState(mesh, exitKey(current), logEnd(mesh));

export function progressOf(mesh: Mesh, { id, current, owner }: Task, isLocal: boolean): Progress {
  const said = repliesIn(mesh, id).filter(
    (reply) => reply.clock > current.clock && isOwner(mesh, current, writerOf(reply)),
  );
  if (said.some(({ kind }) => kind === RELEASE)) return "unassigned";
  const progress = deliveryProgress(mesh, current, owner) ?? "queued";
  if (progress === "unassigned" || progress === "running") return progress;
  if (said.some(({ n }) => n > (getState(mesh, exitKey(current)) ?? 0))) return "taken";
  return isLocal ? progress : "remote";
}
