import { formatDuration, isoTime } from "../../base/time.js";
import { isShared } from "../../directory/agents.js";
import { addressOf, namesOf } from "../../directory/nodes.js";
import { isAgentId, nodeOf, writerOf } from "../../log/agents.js";
import type { BriefSection, Mesh } from "../../log/feature.js";
import { openTopics } from "../../log/masking.js";
import { normalTopics } from "../../log/topics.js";
import { deliveryTo } from "../../mail/deliveries.js";
import { inline } from "../../mail/frame.js";
import { addresseeName } from "../../mail/present.js";
import { earmarkedFor } from "../../mail/sharing.js";
import { holdAgainst } from "../authority.js";
import { describeUsage, usageOfThread } from "../usage/ledger.js";
import { endingOfTask } from "./ending.js";
import { progress } from "./supervise.js";
import { allTasks, dueAt, handOffs, isOpenTask, isOwner, isWaiting, openTasks, ownerOf, type Task } from "./task.js";

/** A task that anyone but its owner closed has no result. */
export function stateOfTask(mesh: Mesh, task: Task) {
  if (isWaiting(task)) return "waiting";
  if (!task.closer) return progress(mesh, task);
  return isOwner(mesh, task.current, writerOf(task.closer)) ? "done" : "cancelled";
}

/** The agent that has a task, where that is known. */
export function agentOnTask(mesh: Mesh, { owner, current }: Task): string | undefined {
  const recipient = deliveryTo(mesh, current.n, owner)?.recipient ?? owner;
  return isAgentId(recipient) || !isShared(mesh, recipient) ? recipient : earmarkedFor(mesh, current.n, recipient);
}

export const intendedOwner = ({ owner, fallback }: Task): string => owner || (fallback[0] ?? "");

function ownerAddress(mesh: Mesh, task: Task): string | null {
  const agent = agentOnTask(mesh, task);
  return agent ? addressOf(mesh, agent) : null;
}

/** Whether it still waits, although all that it comes after has ended. */
const isNext = (mesh: Mesh, task: Task) => isWaiting(task) && !task.after.some((id) => isOpenTask(mesh, id));

export const describeTask = (mesh: Mesh, task: Task) => ({
  id: task.id,
  text: task.root.body?.text ?? "[forgotten]",
  context: task.root.body?.context ?? null,
  topics: normalTopics(openTopics(task.root)),
  from: task.root.from,
  from_id: task.root.author,
  from_address: addressOf(mesh, writerOf(task.root)),
  owner: addresseeName(mesh, task.current, intendedOwner(task)),
  owner_id: nodeOf(intendedOwner(task)),
  owner_address: ownerAddress(mesh, task),
  attempt: handOffs(task).length,
  /** Each owner so far, the present one last. */
  owners: handOffs(task).map((attempt) => addresseeName(mesh, attempt, ownerOf(attempt))),
  fallback: namesOf(mesh, task.fallback.slice(task.owner ? 0 : 1)),
  state: stateOfTask(mesh, task),
  parent: task.parent ?? null,
  after: task.after,
  at: isoTime(task.root.at),
  age_seconds: Math.max(0, Math.round((mesh.now() - task.root.at) / 1000)),
  due: task.allowed && task.owner ? isoTime(dueAt(task)) : null,
  overdue: task.isOpen && mesh.now() > dueAt(task),
  /** It is open, but nobody will do it until it is moved or sent again. */
  failed: task.isOpen && endingOfTask(mesh, task)?.status === "failed",
  /** The hold that keeps it from starting. */
  held: (isNext(mesh, task) && holdAgainst(mesh, task.root, intendedOwner(task))) || null,
  ...usageOfThread(mesh, task.id),
});

/** A task as `mesh tasks --json` gives it. */
export type TaskView = ReturnType<typeof describeTask>;

export const listTasks = (mesh: Mesh, withClosed = false): TaskView[] =>
  (withClosed ? allTasks : openTasks)(mesh).map((task) => describeTask(mesh, task));

function taskLine(task: TaskView): string {
  const facts = [
    task.state === "waiting" ? `waiting for ${inline(task.after.join(" "), 100).slice(1, -1)}` : task.state,
    task.held && `stopped by ${task.held}`,
    task.failed && "FAILED",
    formatDuration(task.age_seconds * 1000),
    task.attempt > 1 && `attempt ${task.attempt}`,
    task.overdue && "OVERDUE",
    ...(task.tokens !== null || task.state === "done" || task.state === "cancelled" ? describeUsage(task) : []),
    task.parent && `part of ${inline(task.parent, 40).slice(1, -1)}`,
  ];
  return `${task.id} ${task.from} -> ${task.owner} (${facts.filter(Boolean).join(", ")}) ${inline(task.text, 100)}`;
}

/** One line for each task, with its parts indented under it. */
export function taskTree(tasks: readonly TaskView[]): string[] {
  const parts = new Map<string | null, TaskView[]>();
  const earlier = new Set<string | null>();
  for (const task of tasks) {
    // Only an earlier task counts as a parent, so that no task from another machine can make a cycle.
    const parent = earlier.has(task.parent) ? task.parent : null;
    if (!parts.get(parent)?.push(task)) parts.set(parent, [task]);
    earlier.add(task.id);
  }
  const lines = (parent: string | null, indent: string): string[] =>
    (parts.get(parent) ?? []).flatMap((task) => [indent + taskLine(task), ...lines(task.id, `${indent}  `)]);
  return lines(null, "");
}

const BRIEF_TASKS = 5;

/** What a node has handed out. What it owes is in the brief already, as mail. */
export function taskBrief(mesh: Mesh, node: string): BriefSection[] {
  const given = openTasks(mesh, nodeOf(node)).filter(({ root }) => writerOf(root) === node);
  if (given.length === 0) return [];
  const lines = given.slice(-BRIEF_TASKS).map((task) => taskLine(describeTask(mesh, task)));
  return [{ order: 60, text: ["Open tasks that you dispatched (all: mesh tasks):", ...lines].join("\n") }];
}
