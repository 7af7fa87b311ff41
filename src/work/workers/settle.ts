import { MeshError } from "../../base/errors.js";
import { formatDuration } from "../../base/time.js";
import { nameOf } from "../../directory/nodes.js";
import { endSession } from "../../directory/sessions.js";
import { nodeOf, writerOf } from "../../log/agents.js";
import { append } from "../../log/append.js";
import { clearDeadline } from "../../log/deadlines.js";
import type { Mesh } from "../../log/feature.js";
import { type Message, system } from "../../log/message.js";
import { messageById, repliesIn } from "../../log/read.js";
import { deliveryTo } from "../../mail/deliveries.js";
import { fill, markRead } from "../../mail/inbox.js";
import { fileIncident, tellAuthorAnywhere } from "../../mail/notices.js";
import { lend, releaseHolder } from "../../mail/offers.js";
import { settleBells } from "../../mail/ringing.js";
import { LOG_BELL, ping } from "../../store/bells.js";
import type { WorkReport } from "../spawning/results.js";
import { isProgressNote } from "../tasks/notes.js";
import { noteExit } from "../tasks/progress.js";
import { giveUp, progress } from "../tasks/supervise.js";
import { TASK, taskIn } from "../tasks/task.js";
import { sendAnswer, whyUnanswered } from "./answer.js";
import { clearAttempt, lastAttempt, recordAttempt } from "./attempts.js";
import { threadRun } from "./conversations.js";
import type { Result } from "./execute.js";
import { endRun, holderOf, type Run } from "./runs.js";
import { checkWorkerAt, WORKER_CHECK } from "./start.js";

/** Hands a task on, or tells whoever waits for anything else that no answer is coming for now. */
export function reportUnavailable(mesh: Mesh, node: string, message: Message, why: string): void {
  const task = message.kind === TASK ? taskIn(mesh, message.thread) : undefined;
  if (task?.current.id === message.id) giveUp(mesh, task, why);
  if (task) return;
  tellAuthorAnywhere(mesh, message, `has no answer for now: ${why}. It stays queued`, { unavailable: node });
}

/** What is left to send of a run's output, given what it sent itself with `mesh reply`. */
function unsent(mesh: Mesh, run: Run, message: Message, output: string, isFinished: boolean): string {
  const own = repliesIn(mesh, message.thread).filter(
    (reply) => writerOf(reply) === run.node && reply.at >= run.startedAt && reply.replyTo === message.id,
  );
  const isConfirmation = (line: string) => own.some(({ kind, id }) => line.startsWith(`Queued ${kind} ${id} for `));
  const isSilent = output.split("\n").every((line) => !line.trim() || isConfirmation(line));
  const last = own.at(-1)?.body?.text ?? "";
  const isOpen = deliveryTo(mesh, message.n, run.node)?.open;
  if (!isSilent) return !isOpen && output.trim() === last.trim() ? "" : output;
  // A run that replied and then printed nothing has given its result already.
  const isResult = message.kind === TASK ? !isProgressNote(last) : own.at(-1)?.meta.handedIn;
  return isFinished && isOpen && isResult ? last : "";
}

/** Sends a run's output, if there is any, and says whether the message is still owed an answer. */
export function isLeftOpen(
  mesh: Mesh,
  run: Run,
  message: Message,
  { outcome, answers }: Result,
  report?: WorkReport,
): boolean {
  const output = unsent(mesh, run, message, answers?.get(message.id) ?? "", outcome === "ok");
  try {
    const ending = outcome === "ok" ? "result" : "unfinished";
    const author = { id: run.node, name: nameOf(mesh, nodeOf(run.node)) };
    // Commits are a result, even if the run said nothing.
    const hasWork = message.kind === TASK && (report?.work.commits.length || report?.work.uncommitted);
    const sent = output || hasWork ? sendAnswer(mesh, author, message, output, ending, report) : undefined;
    // An answer in quarantine waits for the operator, not for another run.
    if (sent?.quarantinedFor && outcome === "ok") return false;
  } catch (error) {
    if (!(error instanceof MeshError)) throw error;
    fileIncident(
      mesh,
      `The output of ${nameOf(mesh, run.node)}'s run for ${message.id} could not be sent: ${error.message}`,
    );
  }
  const delivery = deliveryTo(mesh, message.n, run.node);
  if (!delivery?.open) {
    clearAttempt(mesh, run.node, message);
    return false;
  }
  // A reply marks its parent as read, and no later run or session would be given it.
  if (delivery.state === "read") lend(mesh, fill(mesh, run.node, [delivery]), holderOf(run), 0, false);
  return true;
}

/** A run that can write and ends well has probably done the work, whatever it printed. The task stays with its node. */
function keepTask(mesh: Mesh, run: Run, task: Message, ending = "ended well and gave no answer"): void {
  markRead(mesh, run.node, [task.n]);
  const outcome =
    `has no result: ${nameOf(mesh, run.node)}'s worker run ${ending}. It may have done the work, so the task ` +
    `was not passed on. Check, then run: mesh tasks cancel ${task.thread}`;
  tellAuthorAnywhere(mesh, task, outcome, { unavailable: run.node });
}

/** The answer to a follow-up may finish a failed task or only explain it, so the task neither closes nor seems under way. */
function settleFailedTask(mesh: Mesh, run: Run, followUp: Message, isAnswered: boolean): void {
  const task = followUp.kind === "request" ? taskIn(mesh, followUp.thread) : undefined;
  if (!task?.isOpen || lastAttempt(mesh, run.node, task.current) !== "failed") return;
  noteExit(mesh, task);
  if (isAnswered && run.write && progress(mesh, task) !== "taken")
    keepTask(mesh, run, task.current, "failed, and a later one answered a follow-up");
}

/** Tells a session what a copy of it has answered. The messages are named, not quoted, so that forgetting leaves no copy. */
function tellOriginal(mesh: Mesh, run: Run, message: Message): void {
  const record = threadRun(mesh, run.node, message.thread);
  if (!record?.isCopy || record.run !== run.id) return;
  const text = `A read-only copy of your session answered ${message.from}'s question for you: mesh show ${message.id}`;
  append(mesh, { kind: "notice", author: system, to: [run.node], body: { text } });
}

/** Ends a run in one transaction: sends its answers, and frees and reports what it left unanswered. */
export function settle(mesh: Mesh, run: Run, result: Result, report?: WorkReport): void {
  mesh.store.write(() => {
    const messages = run.messages.flatMap((id) => messageById(mesh, id) ?? []);
    const unanswered = messages.filter((message) => isLeftOpen(mesh, run, message, result, report));
    for (const message of messages.filter(({ id }) => result.outcome === "ok" && result.answers?.get(id)))
      tellOriginal(mesh, run, message);
    const missed = result.outcome === "ok" && messages.length === 1 ? unanswered[0] : undefined;
    const end: Result = missed
      ? { outcome: "failed", why: whyUnanswered(missed, result.answers?.get(missed.id)) }
      : result;
    const until = end.outcome === "limit" ? end.until : undefined;
    const pause = until ? `, which resets in ${formatDuration(until - mesh.now())}` : "";
    const why = end.outcome === "ok" ? "" : `${end.why}${pause}`;
    endRun(mesh, run, end.outcome, "said" in end && end.said ? `${why}: ${end.said}` : why, until);
    endSession(mesh, run.id);
    clearDeadline(mesh, WORKER_CHECK, run.id);
    releaseHolder(mesh, run.node, holderOf(run));
    if (unanswered.length > 0) settleBells(mesh, run.node);
    ping(mesh.store, LOG_BELL);
    if (until) checkWorkerAt(mesh, run.node, until);
    for (const message of messages) settleFailedTask(mesh, run, message, !unanswered.includes(message));
    for (const message of unanswered) {
      if (end.outcome === "ok") recordAttempt(mesh, run.node, message, "left_out");
      if (end.outcome === "failed") recordAttempt(mesh, run.node, message, "failed");
      if (missed?.kind === TASK && run.write) keepTask(mesh, run, missed);
      else if (end.outcome === "failed" || end.outcome === "limit") {
        reportUnavailable(
          mesh,
          run.node,
          message,
          `${nameOf(mesh, run.node)}'s worker run ${why} (see \`mesh health\`)`,
        );
      }
    }
  });
}
