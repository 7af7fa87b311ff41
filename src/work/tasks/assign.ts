import { MeshError, stateError, usageError } from "../../base/errors.js";
import { firstAgentsIn, isOnly, resolveAgent } from "../../directory/addresses.js";
import { nodeById } from "../../directory/nodes.js";
import { isReachable, reachOfAddressee } from "../../directory/reach.js";
import { envelopeFor, meansFirstAgent, writerOf } from "../../log/agents.js";
import { append } from "../../log/append.js";
import { setDeadline } from "../../log/deadlines.js";
import type { Mesh } from "../../log/feature.js";
import { type Author, type Body, type Message, system } from "../../log/message.js";
import { owedOfKind } from "../../mail/lookups.js";
import { alreadySent, type Posted, post } from "../../mail/post.js";
import { addresseeName } from "../../mail/present.js";
import { type Holdable, holdAgainst } from "../authority.js";
import { TASK_DEPTH } from "../limits.js";
import { takeUpTime } from "../settings.js";
import { routeOf } from "../workers/availability.js";
import { workerOf } from "../workers/config.js";
import { handOffs, TASK, TASK_CHECK, type Task, taskIn } from "./task.js";

export type Skip = { node: string; node_id: string; why: string };

export interface Choice {
  node: string | undefined;
  /** Those after it. */
  rest: string[];
  skipped: Skip[];
}

function obstacleFor(mesh: Mesh, task: Holdable, id: string): string | undefined {
  const node = nodeById(mesh, id);
  if (!node || node.hasLeft) return "it has left the mesh";
  const reach = reachOfAddressee(mesh, node, id, writerOf(task), meansFirstAgent(task, id));
  if (isReachable(reach)) return undefined;
  if (reach.isStalled) return reach.why;
  if (!node.folder) return `it is not known to be reachable (${reach.why})`;
  const worker = workerOf(mesh, id);
  if (worker) return routeOf(mesh, worker).why;
  return reach.isAbout ? `${reach.why}, but nothing can wake it` : `it has no live session or worker (${reach.why})`;
}

/** The first candidate that is really there. */
export function choose(mesh: Mesh, task: Holdable, candidates: readonly string[]): Choice {
  const skipped: Skip[] = [];
  for (const [index, id] of candidates.entries()) {
    const why = holdAgainst(mesh, task, id) ?? obstacleFor(mesh, task, id);
    if (!why) return { node: id, rest: candidates.slice(index + 1), skipped };
    skipped.push({ node: addresseeName(mesh, task, id), node_id: id, why });
  }
  return { node: undefined, rest: [], skipped };
}

export const describeSkips = (skipped: readonly Skip[]): string =>
  skipped.map(({ node, why }) => `Skipped ${node}: ${why}.`).join("\n");

export function checkTaskAt(mesh: Mesh, attempt: Message, at: number): void {
  if (Number.isFinite(at)) setDeadline(mesh, { kind: TASK_CHECK, ref: attempt.thread, at, node: writerOf(attempt) });
}

export function awaitTakeUp(
  mesh: Mesh,
  attempt: Message,
  allowed = Number.POSITIVE_INFINITY,
  since = attempt.at,
): void {
  checkTaskAt(mesh, attempt, since + Math.min(allowed, mesh.config.get(takeUpTime())));
}

function requireNoHold(mesh: Mesh, task: Holdable, node: string): void {
  const hold = holdAgainst(mesh, task, node);
  if (hold)
    throw new MeshError(
      "stopped",
      `Nothing was dispatched, because of ${hold}. Wait until it is lifted, or to hand out its remedy add --remedies <hold id>.`,
    );
}

/** The task that a node is working on, when there is no doubt which. */
export function soleTaskOf(mesh: Mesh, node: string): string | undefined {
  const [only, other] = owedOfKind(mesh, node, TASK, 2);
  return other ? undefined : only?.thread;
}

function checkDepth(mesh: Mesh, parent: string | undefined): void {
  for (let depth = 1, id = parent; id; id = taskIn(mesh, id)?.parent) {
    if (++depth > TASK_DEPTH) {
      throw usageError(
        `A chain of hand-offs may be ${TASK_DEPTH} tasks long. Do this part yourself, or release your task.`,
      );
    }
  }
}

export interface Order {
  id?: string;
  body: Body;
  /** The first choice, then the fallbacks. */
  candidates: readonly string[];
  allowed?: number;
  topics?: string[];
  parent?: string;
  /** The one hold that does not stop it. The parts of a remedy inherit it. */
  remedies?: string;
  /** With nobody reachable, leave it for the first. */
  queue?: boolean;
  /** The tasks that must be done first, from `findEarlier`. */
  after?: string[];
}

export interface Assignment extends Posted {
  skipped: Skip[];
  isReachable: boolean;
}

export function dispatchTask(mesh: Mesh, author: Author, order: Order): Assignment {
  const { id, body, allowed, topics, parent } = order;
  const sent = alreadySent(mesh, id, author);
  // It was stored, whoever can be reached by now. Without --queue, somebody could be then.
  if (sent) return { message: sent, collapsed: false, skipped: [], isReachable: !order.queue };
  const remedies = order.remedies ?? (parent && taskIn(mesh, parent)?.root.meta.remedies);
  const candidates = [...new Set(order.candidates.map((address) => resolveAgent(mesh, address)))];
  const firstOf = firstAgentsIn(mesh, order.candidates);
  if (candidates.some((candidate) => isOnly(mesh, author.id, candidate, firstOf)))
    throw usageError("A task cannot go to yourself. `mesh peers` lists the others.");
  checkDepth(mesh, parent);
  const task = envelopeFor({ author, meta: { topics, remedies, firstOf } });
  requireNoHold(mesh, task, candidates[0] ?? "");
  const { node, rest, skipped } = choose(mesh, task, candidates);
  if (!node && !order.queue) {
    throw stateError(
      `Nobody can take the task, and nothing was sent.\n${describeSkips(skipped)}\n` +
        `Add --queue to leave it for ${skipped[0]?.node}, or name others with --fallback.`,
    );
  }
  const [owner = "", ...fallback] = node ? [node, ...rest] : candidates;
  return mesh.store.write(() => {
    const meta = {
      attempt: 1,
      fallback,
      firstOf,
      allowed,
      parent,
      remedies,
      topics: topics?.length ? topics : undefined,
    };
    if (order.after?.length) {
      const waiting = { ...meta, fallback: candidates, after: order.after };
      return { ...post(mesh, { id, kind: TASK, author, to: [], body, meta: waiting }), skipped: [], isReachable: true };
    }
    const posted = post(mesh, { id, kind: TASK, author, to: [owner], body, meta });
    if (!posted.collapsed) awaitTakeUp(mesh, posted.message, allowed);
    return { ...posted, skipped, isReachable: node !== undefined };
  });
}

/** Starts the task's next attempt, and tells the dispatcher and whoever may still be working on the last. */
export function reassign(
  mesh: Mesh,
  task: Task,
  choice: Choice & { node: string; firstOf?: string[] },
  why: string,
  wasSeen: boolean,
): void {
  const { root, current, allowed } = task;
  if (!root.body) throw stateError(`Task ${task.id} was forgotten, so it cannot be handed on. Dispatch it again.`);
  const attempt = handOffs(task).length + 1;
  const { topics, remedies } = root.meta;
  const firstOf = choice.firstOf ?? root.meta.firstOf;
  const meta = { attempt, fallback: choice.rest, firstOf, allowed, topics, remedies, given: current.meta.given };
  const author = { id: writerOf(root), name: root.from };
  const next = append(mesh, {
    kind: TASK,
    author,
    to: [choice.node],
    parent: root,
    body: current.body ?? root.body,
    meta,
  });
  awaitTakeUp(mesh, next, allowed);
  const moved = `Task ${task.id} moved to ${addresseeName(mesh, next, choice.node)} (attempt ${attempt}): ${why}.`;
  const notice = { kind: "notice", author: system, parent: current } as const;
  append(mesh, { ...notice, to: [author.id], body: { text: `${moved}\n${describeSkips(choice.skipped)}`.trim() } });
  if (!wasSeen || task.owner === choice.node) return;
  append(mesh, { ...notice, to: [task.owner], body: { text: `${moved} Stop working on it.` }, meta: { urgent: true } });
}
