import { MeshError, usageError } from "../../base/errors.js";
import { DAY, formatDuration, MINUTE } from "../../base/time.js";
import { firstAgentsIn, isOnly, resolveAgent } from "../../directory/addresses.js";
import { nameOf, nodeById, shortAddress } from "../../directory/nodes.js";
import { isLocal } from "../../directory/places.js";
import { isOutOfReach, reachOfAddressee } from "../../directory/reach.js";
import { findSession, liveSessions } from "../../directory/sessions.js";
import { lastHeardFrom } from "../../directory/silence.js";
import { meansFirstAgent, nodeOf, writerOf } from "../../log/agents.js";
import { append } from "../../log/append.js";
import type { Mesh, SessionEvent } from "../../log/feature.js";
import { setState } from "../../log/local-state.js";
import { type Author, type Message, OPERATOR, system } from "../../log/message.js";
import { closeDelivery } from "../../mail/closing.js";
import { deliveryTo } from "../../mail/deliveries.js";
import { sessionHolder } from "../../mail/holders.js";
import { fill } from "../../mail/inbox.js";
import { lend, releaseDeadMonitors, releaseHolder } from "../../mail/offers.js";
import { settleBells } from "../../mail/ringing.js";
import { earmarkedFor, readersOf } from "../../mail/sharing.js";
import { leadOf } from "../../quorum/authority/powers.js";
import { isNews, raise } from "../../quorum/findings.js";
import { holdAgainst } from "../authority.js";
import { TASK_DEPTH } from "../limits.js";
import { patience, takeUpTime } from "../settings.js";
import { workerOf } from "../workers/config.js";
import { lastRun } from "../workers/runs.js";
import { awaitTakeUp, checkTaskAt, choose, describeSkips, reassign } from "./assign.js";
import { noteExit, type Progress, progressOf } from "./progress.js";
import {
  dueAt,
  isOurs,
  isOwner,
  isWaiting,
  openTaskIds,
  openTasks,
  RELEASE,
  sinceKey,
  type Task,
  taskIn,
} from "./task.js";

// When a task moves. The rule throughout: never two writers on one task. What an agent that can write may have begun
// moves only on its confirmed exit, its release, or the operator's word.

export const progress = (mesh: Mesh, task: Task): Progress => progressOf(mesh, task, isLocal(mesh, task.owner));

const mayBeWriting = (mesh: Mesh, task: Task, state: Progress) =>
  state === "taken" || state === "remote" || (state === "running" && lastRun(mesh, task.owner)?.write === 1);

/** Gives the task to its next reachable fallback, if there is one and no hold applies. */
function tryFallbacks(mesh: Mesh, task: Task, why: string): { moved: boolean; obstacles: string } {
  const hold = holdAgainst(mesh, task.root, task.owner);
  if (hold || !task.root.body)
    return { moved: false, obstacles: hold ? `It is stopped by ${hold}.` : "Its text was forgotten." };
  const { node, rest, skipped } = choose(mesh, task.root, task.fallback);
  if (!node) return { moved: false, obstacles: describeSkips(skipped) || "It has no fallback." };
  const wasShown = (deliveryTo(mesh, task.current.n, task.owner)?.offers ?? 0) > 0 && !workerOf(mesh, task.owner);
  reassign(mesh, task, { node, rest, skipped }, why, wasShown && progress(mesh, task) !== "unassigned");
  return { moved: true, obstacles: "" };
}

function raiseAbout(mesh: Mesh, task: Task, type: string, what: string, decider: "lead" | "operator"): void {
  const text =
    `Task ${task.id} from ${task.root.from} ${what}\n` +
    `See it: mesh show ${task.id}. Move it: mesh tasks move ${task.id} --to <node>. ` +
    `End it: mesh tasks cancel ${task.id}`;
  raise(mesh, { type, key: task.current.id, text, nodes: [task.owner], evidence: [task.current.id], decider });
}

/** The owner certainly is not working on the task. It moves, or else stays open, and its dispatcher is told. */
function passOn(mesh: Mesh, task: Task, why: string): void {
  if (!task.isOpen || !isOurs(mesh, task)) return;
  const { moved, obstacles } = tryFallbacks(mesh, task, why);
  if (moved) return;
  // A fallback may come back.
  const again = Math.min(mesh.now() + mesh.config.get(takeUpTime()), dueAt(task));
  if (task.fallback.length > 0) checkTaskAt(mesh, task.current, again);
  if (!isNews(mesh, `stranded:${task.current.id}`)) return;
  const text =
    `Task ${task.id} is not being done: ${why}.\n${obstacles}\n` +
    `It stays open. Move it: mesh tasks move ${task.id} --to <node>. End it: mesh tasks cancel ${task.id}`;
  const meta = { finding: "stranded", nodes: [task.owner], evidence: [task.current.id] };
  append(mesh, { kind: "reply", author: system, to: [writerOf(task.root)], parent: task.root, body: { text }, meta });
}

/** Called when a run, or a session that had the task, is known to have ended without answering. */
export function giveUp(mesh: Mesh, task: Task, why: string): void {
  noteExit(mesh, task);
  if (isOurs(mesh, task)) passOn(mesh, task, why);
  else if (task.isOpen) appendRelease(mesh, task, { id: task.owner, name: nameOf(mesh, nodeOf(task.owner)) }, why);
}

function askOperator(mesh: Mesh, task: Task, type: string, what: string): void {
  const caution = `${nameOf(mesh, task.owner)} may have changed files and is not known to have stopped, so it was not moved.`;
  raiseAbout(mesh, task, type, `${what}. ${caution}`, "operator");
}

/** Looks at one task whose take-up time or due time has come. */
export function checkTask(mesh: Mesh, id: string): void {
  const task = taskIn(mesh, id);
  if (!task?.isOpen || task.root.quarantinedFor) return;
  const state = progress(mesh, task);
  const name = nameOf(mesh, task.owner);
  const now = mesh.now();
  const late = `is overdue: ${name} had ${formatDuration(task.allowed ?? 0)}`;
  if (now >= dueAt(task)) {
    if (mayBeWriting(mesh, task, state)) askOperator(mesh, task, "overdue", late);
    else if (!tryFallbacks(mesh, task, `${name} did not finish it in time`).moved) {
      raiseAbout(mesh, task, "overdue", `${late}, and no fallback can take it.`, "lead");
    }
    return;
  }
  const isUntouched = state === "queued" || state === "offered";
  const isNextInLine = state === "queued" && lastRun(mesh, task.owner)?.outcome === "running";
  const waited = formatDuration(now - task.since);
  if (isUntouched && !isNextInLine && tryFallbacks(mesh, task, `${name} did not take it up in ${waited}`).moved) return;
  const again = isUntouched && task.fallback.length > 0 ? now + mesh.config.get(takeUpTime()) : dueAt(task);
  checkTaskAt(mesh, task.current, Math.min(again, dueAt(task)));
}

/** Finds the tasks whose owner has gone, which no deadline announces. Says whether one could move at any moment. */
export function sweepTasks(mesh: Mesh): boolean {
  const ours: Task[] = [];
  for (const id of openTaskIds(mesh)) {
    mesh.store.write(() => {
      const task = taskIn(mesh, id);
      if (!task || !isOurs(mesh, task)) return;
      ours.push(task);
      sweep(mesh, task);
    });
  }
  return ours.some((task) => task.fallback.length > 0 && progress(mesh, task) === "offered");
}

function sweep(mesh: Mesh, task: Task): void {
  const owner = nodeById(mesh, task.owner);
  if (!task.isOpen || !owner) return;
  if (task.since > mesh.now() + MINUTE) {
    // It was dispatched while the clock was ahead, so its times start again.
    setState(mesh, sinceKey(task.current), mesh.now());
    awaitTakeUp(mesh, task.current, task.allowed, mesh.now());
  }
  releaseDeadMonitors(mesh, task.owner);
  const state = progress(mesh, task);
  if (state === "running") return;
  const reach = () =>
    reachOfAddressee(mesh, owner, task.owner, writerOf(task.root), meansFirstAgent(task.current, task.owner));
  const isGone = () => state === "unassigned" || (state === "queued" && isOutOfReach(reach()));
  const mustMove = task.fallback.length > 0 && isGone();
  if (mustMove && tryFallbacks(mesh, task, `${owner.project} cannot be reached`).moved) return;
  const writing = mayBeWriting(mesh, task, state);
  const silence = mesh.now() - Math.max(task.since, writing ? lastHeardFrom(owner) : 0);
  // An overdue task has its finding already.
  if (silence < mesh.config.get(patience()) || mesh.now() >= dueAt(task)) return;
  const since = formatDuration(silence);
  if (writing) askOperator(mesh, task, "abandoned", `looks abandoned: ${owner.project} has been silent for ${since}`);
  else raiseAbout(mesh, task, "abandoned", `has waited ${since} for ${owner.project}, and nobody is doing it.`, "lead");
}

/** A session's end is a confirmed exit, unless another session of the node could be the one that has the task. */
export function sessionEnded(mesh: Mesh, { node, agent, session }: SessionEvent): void {
  const startedAt = findSession(mesh.store, [session])?.startedAt ?? Number.POSITIVE_INFINITY;
  const others = liveSessions(mesh, node).filter(({ seenAt }) => mesh.now() - seenAt < DAY);
  for (const task of openTasks(mesh).filter(({ current }) => isOwner(mesh, current, agent))) {
    const delivery = deliveryTo(mesh, task.current.n, agent);
    if (!delivery) continue;
    const taker = delivery.recipient === node ? earmarkedFor(mesh, delivery.message, node) : agent;
    if (taker && taker !== agent) continue;
    const rivals = others.filter((other) => !taker || (other.agent ?? node) === taker);
    const wasShown = delivery.state !== "queued" || delivery.offers > 0;
    const couldBeAnothers =
      delivery.changedAt < startedAt || rivals.some((other) => other.startedAt <= delivery.changedAt);
    if (!wasShown || couldBeAnothers || progress(mesh, task) === "running") continue;
    mesh.store.write(() => {
      // Unread again: if it cannot move, the node's next session is shown it, and its dispatcher may move it.
      if (delivery.state === "read") lend(mesh, fill(mesh, agent, [delivery]), sessionHolder(session), 0);
      releaseHolder(mesh, agent, sessionHolder(session));
      settleBells(mesh, ...readersOf(mesh, delivery.recipient));
      giveUp(mesh, task, `${shortAddress(mesh, agent)}'s session ended without an answer`);
    });
  }
}

function appendRelease(mesh: Mesh, { current, root }: Task, author: Author, text: string): void {
  append(mesh, { kind: RELEASE, author, to: [writerOf(root)], parent: current, body: { text } });
}

export function releaseTask(mesh: Mesh, task: Task, author: Author, why: string): void {
  if (!isOwner(mesh, task.current, author.id)) {
    throw usageError(`Task ${task.id} is with ${nameOf(mesh, task.owner)}, and only its owner can release it.`);
  }
  appendRelease(mesh, task, author, why);
}

/** Acts on a release or a leave, from this machine or another. */
export function reactToOwner(mesh: Mesh, message: Message): void {
  const isLeave = message.kind === "leave";
  if (isLeave && !nodeById(mesh, message.author)?.hasLeft) return;
  for (const task of isLeave ? openTasks(mesh) : [taskIn(mesh, message.thread)]) {
    if (!task?.isOpen || nodeOf(task.owner) !== message.author) continue;
    // A release counts only for the attempt that it replies to.
    if (!isLeave && (task.current.id !== message.replyTo || !isOwner(mesh, task.current, writerOf(message)))) continue;
    closeDelivery(mesh, task.current, task.owner, "expired", message.id);
    passOn(mesh, task, `${nameOf(mesh, task.owner)} ${isLeave ? "left the mesh" : `released it (${message.id})`}`);
  }
}

function requireRightToDecide(mesh: Mesh, task: Task, by: Author): void {
  if ([OPERATOR, task.root.author, leadOf(mesh)].includes(nodeOf(by.id))) return;
  throw usageError(`Only ${task.root.from}, the lead or the operator decides about task ${task.id}.`);
}

export function moveTask(mesh: Mesh, task: Task, by: Author, address: string): void {
  const node = resolveAgent(mesh, address);
  const firstOf = firstAgentsIn(mesh, [address]) ?? [];
  requireRightToDecide(mesh, task, by);
  if (!isOurs(mesh, task)) throw usageError(`Task ${task.id} can be moved only on the machine that dispatched it.`);
  const hold = holdAgainst(mesh, task.root, node);
  if (isWaiting(task) && !hold)
    throw usageError(`Task ${task.id} waits for ${task.after.join(", ")}. Cancel it, and dispatch it again.`);
  if (isOnly(mesh, writerOf(task.root), node, firstOf))
    throw usageError("A task cannot go to its dispatcher. Cancel it instead.");
  const state = progress(mesh, task);
  if (by.id !== OPERATOR && mayBeWriting(mesh, task, state)) {
    throw new MeshError(
      "stopped",
      `${nameOf(mesh, task.owner)} may be working on task ${task.id}. Ask it to run \`mesh tasks release ${task.id}\`, ` +
        "or ask the user to move it.",
    );
  }
  if (hold)
    throw new MeshError("stopped", `Task ${task.id} was not moved, because of ${hold}. Wait until it is lifted.`);
  const choice = { node, rest: task.fallback.filter((id) => id !== node), skipped: [], firstOf };
  reassign(mesh, task, choice, `${by.name} moved it`, state === "taken" || state === "offered" || state === "remote");
}

function isPartOf(mesh: Mesh, part: Task, whole: string): boolean {
  for (let depth = 0, task: Task | undefined = part; task?.parent && depth < TASK_DEPTH; depth++) {
    if (task.parent === whole) return true;
    task = taskIn(mesh, task.parent);
  }
  return false;
}

/** Cancels a task and its open parts, however deep, and gives their ids. */
export function cancelTask(mesh: Mesh, task: Task, by: Author): string[] {
  requireRightToDecide(mesh, task, by);
  const parts = openTasks(mesh).filter((part) => part.id !== task.id && isPartOf(mesh, part, task.id));
  cancelOne(mesh, task, by);
  // Whoever cancels the whole may have no say in a part's thread, and the mesh has.
  for (const part of parts) if (taskIn(mesh, part.id)?.isOpen) cancelOne(mesh, part, system);
  return parts.map(({ id }) => id);
}

function cancelOne(mesh: Mesh, task: Task, by: Author): void {
  const urgent = mayBeWriting(mesh, task, progress(mesh, task)) || undefined;
  const to = [...new Set([task.owner || writerOf(task.root), writerOf(task.root)])].filter(
    (id) => id !== by.id || (id === task.owner && !isOnly(mesh, id, id)),
  );
  closeDelivery(mesh, task.current, task.owner, "expired", null);
  const body = { text: `Task ${task.id} is cancelled. Stop working on it.` };
  append(mesh, { kind: "resolved", author: by, to, parent: task.current, body, meta: { urgent } });
}
