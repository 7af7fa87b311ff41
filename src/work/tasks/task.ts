import { usageError } from "../../base/errors.js";
import { isPausedCopy } from "../../links/machines/copy.js";
import { addresseesOf, writerOf } from "../../log/agents.js";
import { counts } from "../../log/append.js";
import { clearDeadline } from "../../log/deadlines.js";
import type { Mesh } from "../../log/feature.js";
import { eraseBody, isForgotten } from "../../log/forget.js";
import type { MessageKind } from "../../log/kinds.js";
import { getState } from "../../log/local-state.js";
import { type Draft, isLater, type Message } from "../../log/message.js";
import { findMessage, messageById, repliesIn, selectMessages } from "../../log/read.js";
import { closeDelivery } from "../../mail/closing.js";
import { deliveryChanged } from "../../mail/ringing.js";
import { addresseeFor } from "../../mail/sharing.js";
import { withdrawFindings } from "../../quorum/findings.js";
import { isSameMachine } from "../../store/incarnations.js";
import { lastRun } from "../workers/runs.js";
import { isProgressNote, isPromise } from "./notes.js";

// A task is a thread. Its first message is attempt 1, and each reassignment is another `task` message in it, which only
// the dispatching machine writes. All else is read from that thread; the table only says which threads are open.

export const TASK = "task";
/** The owner's word that it has stopped, so that the task may move. */
export const RELEASE = "release";
/** The deadline at which a task is looked at again. */
export const TASK_CHECK = "task";

export interface Task {
  id: string;
  /** The first attempt, which holds the text. */
  root: Message;
  attempts: Message[];
  current: Message;
  owner: string;
  /** When its owner got it: the time of the current attempt, unless that was in the future. */
  since: number;
  /** Those still to be tried, in order. */
  fallback: string[];
  /** How long each owner has, in milliseconds. */
  allowed: number | undefined;
  parent: string | undefined;
  /** The tasks that must be done before it starts. */
  after: string[];
  isOpen: boolean;
  /** Its result, or the `resolved` that ended it. */
  closer: Message | undefined;
}

export const sinceKey = (attempt: Message): string => `since:${attempt.id}`;

/** An agent, or a project for whichever of its agents takes it up. */
export const ownerOf = (attempt: Message): string => addresseesOf(attempt)[0] ?? "";

/** Whether an agent may speak as an attempt's owner. */
export const isOwner = (mesh: Mesh, attempt: Message, agent: string): boolean =>
  addresseeFor(mesh, attempt, agent) !== undefined;

function taskFrom(mesh: Mesh, root: Message): Task {
  const replies = repliesIn(mesh, root.id).filter((reply) => counts(mesh, reply));
  const attempts = [
    root,
    ...replies.filter(({ kind, machine }) => kind === TASK && isSameMachine(machine, root.machine)),
  ];
  const current = attempts.at(-1) as Message;
  const owner = ownerOf(current);
  const closes = (reply: Message) =>
    !reply.meta.late &&
    !reply.quarantinedFor &&
    (reply.kind === "answer"
      ? reply.replyTo === current.id && isOwner(mesh, current, writerOf(reply))
      : reply.kind === "resolved" && isLater(reply, current));
  const closer = replies.find(closes);
  const { fallback, allowed } = current.meta;
  return {
    id: root.id,
    root,
    attempts,
    current,
    owner,
    since: getState(mesh, sinceKey(current)) ?? current.at,
    fallback: Array.isArray(fallback) ? fallback.filter((id) => typeof id === "string") : [],
    allowed: typeof allowed === "number" && allowed > 0 && allowed < 1e14 ? allowed : undefined,
    parent: typeof root.meta.parent === "string" ? root.meta.parent : undefined,
    after: Array.isArray(root.meta.after) ? root.meta.after.filter((id) => typeof id === "string") : [],
    isOpen: !closer,
    closer,
  };
}

/** Whether it has no owner yet, because it comes after other tasks. Its `fallback` then starts with the first choice. */
export const isWaiting = ({ isOpen, after, owner }: Task): boolean => isOpen && after.length > 0 && !owner;

/** The attempts that went to somebody. */
export const handOffs = ({ attempts }: Task): Message[] => attempts.filter(ownerOf);

/** The task whose thread this is. */
export function taskIn(mesh: Mesh, thread: string): Task | undefined {
  const root = messageById(mesh, thread);
  return root?.kind === TASK && !root.replyTo && counts(mesh, root) ? taskFrom(mesh, root) : undefined;
}

/** The task that a typed id names: its own, or that of any message in its thread. */
export function findTask(mesh: Mesh, typed: string, viewer: string): Task {
  const { id, thread } = findMessage(mesh, typed, viewer);
  const task = taskIn(mesh, thread);
  if (!task || task.root.quarantinedFor) throw usageError(`${id} is no task. \`mesh tasks\` lists them.`);
  return task;
}

/** The oldest first: of all, or of those that one project gave. */
export const openTaskIds = (mesh: Mesh, author?: string): string[] =>
  mesh.store
    .tuples<[string]>(
      `SELECT m.id FROM open_tasks t CROSS JOIN messages m ON m.id = t.id
        WHERE t.mesh = ?1 AND +m.mesh = ?1 AND m.held IS NULL AND m.author = coalesce(?2, m.author) ORDER BY +m.clock`,
      ...[mesh.name, author ?? null],
    )
    .flat();

export const openTasks = (mesh: Mesh, author?: string): Task[] =>
  openTaskIds(mesh, author).flatMap((id) => taskIn(mesh, id) ?? []);

/** Closed ones too, the oldest first: all, or those that one author gave. */
export const allTasks = (mesh: Mesh, author?: string): Task[] =>
  selectMessages(
    mesh,
    `WHERE m.mesh = ? AND m.kind = ? AND m.kind <> 'update' AND m.reply_to IS NULL AND m.held IS NULL
      ${author ? "AND m.author = ?" : ""}
      ORDER BY m.clock`,
    ...[mesh.name, TASK, ...(author ? [author] : [])],
  ).flatMap((root) => (counts(mesh, root) ? taskFrom(mesh, root) : []));

/** The latest closed ones that were given before another, latest first. */
export const closedTasks = (mesh: Mesh, before: Task | undefined, limit: number): Task[] =>
  selectMessages(
    mesh,
    `WHERE m.mesh = ?1 AND m.kind = ?2 AND m.kind <> 'update' AND m.reply_to IS NULL AND m.held IS NULL
      AND (m.clock, m.n) < (?3, ?4) AND m.id NOT IN (SELECT id FROM open_tasks WHERE mesh = ?1)
      ORDER BY m.clock DESC, m.n DESC LIMIT ?5`,
    ...[mesh.name, TASK, before?.root.clock ?? Number.MAX_SAFE_INTEGER, before?.root.n ?? 0, limit],
  ).flatMap((root) => (counts(mesh, root) ? taskFrom(mesh, root) : []));

export const dueAt = ({ since, allowed, owner }: Task): number =>
  allowed && owner ? since + allowed : Number.POSITIVE_INFINITY;

/** Whether this machine decides who has the task. */
export const isOurs = (mesh: Mesh, task: Task): boolean =>
  task.root.machine === mesh.store.machine ||
  (isSameMachine(task.root.machine, mesh.store.machine) && !isPausedCopy(mesh));

export const isOpenTask = (mesh: Mesh, id: string) =>
  mesh.store.get("SELECT 1 FROM open_tasks WHERE mesh = ? AND id = ?", mesh.name, id) !== undefined;

/** Each attempt carries the text to its owner, so forgetting the task must reach them all. */
export function forgetAttempts(mesh: Mesh, thread: string): void {
  if (!isForgotten(mesh, thread)) return;
  for (const { id, kind, body } of repliesIn(mesh, thread)) if (kind === TASK && body) eraseBody(mesh, id);
}

export function foldTask(mesh: Mesh, { kind, thread }: Message): void {
  if (kind !== TASK && !((kind === "answer" || kind === "resolved") && isOpenTask(mesh, thread))) return;
  const task = taskIn(mesh, thread);
  if (!task) return;
  for (const earlier of task.attempts.slice(0, -1)) {
    closeDelivery(mesh, earlier, ownerOf(earlier), "expired", task.current.id);
  }
  for (const attempt of task.isOpen ? task.attempts.slice(0, -1) : task.attempts) withdrawFindings(mesh, attempt);
  if (task.attempts.length > 1) forgetAttempts(mesh, thread);
  if (task.isOpen) {
    mesh.store.run("INSERT OR IGNORE INTO open_tasks (mesh, id) VALUES (?, ?)", mesh.name, thread);
    return;
  }
  mesh.store.run("DELETE FROM open_tasks WHERE mesh = ? AND id = ?", mesh.name, thread);
  clearDeadline(mesh, TASK_CHECK, thread);
  deliveryChanged(mesh, task.root.author);
}

/** Whether a reply comes from inside the run that has this message, whose result is still to come. */
export function isFromRunOn(mesh: Mesh, author: string, id: string): boolean {
  const run = mesh.env.MESH_WORKER ? lastRun(mesh, author) : undefined;
  return run?.outcome === "running" && run.id === mesh.env.MESH_SESSION && run.messages.includes(id);
}

function kindOfOwnersReply(mesh: Mesh, { author, body, meta }: Draft, attempt: Message): MessageKind {
  if (meta?.run) return meta.run === "result" ? "answer" : "reply";
  if (isProgressNote(body.text)) return isPromise(body.text) ? "receipt" : "update";
  return isFromRunOn(mesh, author.id, attempt.id) ? "reply" : "answer";
}

/** Keeps a progress note from closing anything, points an owner's reply at the current attempt, and marks an earlier owner's as late. */
export function amendReply(mesh: Mesh, draft: Draft): void {
  const { kind, author, parent } = draft;
  if (!parent || (kind !== "answer" && kind !== "reply" && kind !== "resolved")) return;
  const task = taskIn(mesh, parent.thread);
  const isToAttempt = task?.attempts.some(({ id }) => id === parent.id);
  if (!isToAttempt && kind === "answer" && isFromRunOn(mesh, author.id, parent.id) && isProgressNote(draft.body.text))
    draft.kind = "update";
  if (!task) return;
  if (isOwner(mesh, task.current, author.id)) {
    if (!isToAttempt || kind === "resolved") return;
    const answered = task.attempts.find(({ id }) => id === parent.id);
    // People and agents know a task by its first id, whichever attempt they hold.
    if (answered !== task.current) Object.assign(draft, { parent: task.current, to: [writerOf(task.root)] });
    draft.kind = kindOfOwnersReply(mesh, draft, task.current);
  } else if (task.attempts.some((attempt) => isOwner(mesh, attempt, author.id))) {
    if (kind === "resolved") draft.kind = "reply";
    if (kind === "resolved" || isToAttempt) draft.meta = { ...draft.meta, late: true };
  }
}

export function taskMarks(mesh: Mesh, message: Message): string[] | undefined {
  if (message.meta.run === "unfinished") return ["output of a run that failed or was stopped"];
  if (message.kind === TASK) {
    const { attempt, allowed } = message.meta;
    const due = typeof allowed === "number" && ownerOf(message) ? new Date(message.at + allowed).toJSON() : null;
    return [
      ...(message.replyTo && attempt !== 1 ? [`attempt ${attempt}`] : []),
      ...(typeof message.meta.remedies === "string" ? [`remedy for hold ${message.meta.remedies}`] : []),
      ...(due ? [`due ${due.slice(0, 16).replace("T", " ")}Z`] : []),
    ];
  }
  // Another machine may have answered before it heard that the task had moved.
  if (message.kind !== "answer" || message.meta.late || message.machine === mesh.store.machine) return undefined;
  const attempts = taskIn(mesh, message.thread)?.attempts ?? [];
  return attempts.slice(0, -1).some(({ id }) => id === message.replyTo) ? ["late"] : undefined;
}
