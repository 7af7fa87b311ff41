import { usageError } from "../base/errors.js";
import { addresseesOf, nodeOf } from "../log/agents.js";
import type { Mesh } from "../log/feature.js";
import type { Message } from "../log/message.js";
import { messageAt, messageById } from "../log/read.js";
import { closersFor } from "../mail/closing.js";
import { deliveryTo } from "../mail/deliveries.js";
import { addresseeName } from "../mail/present.js";
import { setbackOf } from "../mail/waiting.js";
import { viewReview } from "../quorum/gates/review-list.js";
import type { Request } from "../quorum/gates/reviews.js";
import { REVIEW_REQUEST } from "../quorum/kinds.js";
import { isFiled } from "../quorum/records/filing.js";
import { outcomeOf } from "../quorum/votes/tally.js";
import { proposalOf } from "../quorum/votes/votes.js";
import { advanceTasks } from "./tasks/after.js";
import { endingOfTask } from "./tasks/ending.js";
import { isWaiting, TASK, taskIn } from "./tasks/task.js";
import { lastAttempt } from "./workers/attempts.js";

// What can be waited for, and how each sort closes.

export interface Standing {
  /** Undefined while it is open. */
  status?: string;
  /** What closed it or, of an open review, the verdicts so far. */
  messages: Message[];
  /** The message that an answer will reply to. */
  asking?: Message;
}

export interface Awaited {
  id: string;
  message: Message;
  /** Who was asked, for a question or request. */
  to?: string;
  look(): Standing;
}

function lookAtTask(mesh: Mesh, id: string): Standing {
  const before = taskIn(mesh, id);
  if (before && isWaiting(before)) advanceTasks(mesh);
  const task = taskIn(mesh, id);
  if (!task || task.root.quarantinedFor) return { status: "quarantined", messages: [] };
  const ending = endingOfTask(mesh, task);
  return { status: ending?.status, messages: ending ? [ending.message] : [], asking: task.current };
}

function lookAtQuestion(mesh: Mesh, question: Message, peer: string): Standing {
  if (messageAt(mesh, question.n).quarantinedFor) return { status: "quarantined", messages: [] };
  const delivery = deliveryTo(mesh, question.n, peer);
  if (delivery?.open) {
    const setback = lastAttempt(mesh, peer, question) === "failed" && setbackOf(mesh, question, question.n);
    return setback ? { status: "failed", messages: [setback] } : { messages: [], asking: question };
  }
  const closer = messageById(mesh, delivery?.closedBy ?? "");
  if (!closer) return { status: "expired", messages: [] };
  const isAnswer = delivery?.state === "answered" && closer.author === nodeOf(peer);
  return { status: isAnswer ? "answered" : "cancelled", messages: [closer] };
}

function lookAtReview(mesh: Mesh, request: Request, viewer: string): Standing {
  const { status, verdicts } = viewReview(mesh, request, viewer);
  return {
    status: status === "pending" ? undefined : status === "withdrawn" ? "cancelled" : status,
    messages: verdicts.flatMap(({ id }) => messageById(mesh, id) ?? []),
  };
}

function lookAtVote(mesh: Mesh, proposal: Message): Standing {
  const outcome = outcomeOf(mesh, proposalOf(mesh, proposal));
  return { status: outcome?.meta.result, messages: outcome ? [outcome] : [] };
}

/** One for each answer that a message asks for. */
export function awaitedIn(mesh: Mesh, message: Message, viewer: string): Awaited[] {
  const { id, kind, thread } = message;
  if (kind === TASK) return [{ id: thread, message, look: () => lookAtTask(mesh, thread) }];
  if (isFiled<Request>(mesh, message, REVIEW_REQUEST))
    return [{ id, message, look: () => lookAtReview(mesh, message, viewer) }];
  if (kind === "proposal") return [{ id, message, look: () => lookAtVote(mesh, message) }];
  const asked = addresseesOf(message).filter((peer) => closersFor(mesh, message, peer)?.includes("answer"));
  if (asked.length === 0)
    throw usageError(`${id} asks for no answer, so it never closes. Name a question, task, review or vote.`);
  return asked.map((peer) => ({
    id,
    message,
    to: addresseeName(mesh, message, peer),
    look: () => lookAtQuestion(mesh, message, peer),
  }));
}
