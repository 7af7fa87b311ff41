import { stateError, usageError } from "../../base/errors.js";
import { MINUTE } from "../../base/time.js";
import { outlookOf } from "../../clients/state/agents.js";
import { firstAgentsIn, resolveRecipient } from "../../directory/addresses.js";
import { nodeById } from "../../directory/nodes.js";
import { isReachable, reachOfAddressee } from "../../directory/reach.js";
import { liveReceivers } from "../../directory/receivers.js";
import { addresseesOf, meansFirstAgent, nodeOf } from "../../log/agents.js";
import type { Mesh } from "../../log/feature.js";
import { idBeside } from "../../log/ids.js";
import type { Body, Message } from "../../log/message.js";
import { logEnd } from "../../log/read.js";
import { sendQuestion } from "../../mail/compose.js";
import { type DeliveryState, deliveryTo } from "../../mail/deliveries.js";
import { frame, quote } from "../../mail/frame.js";
import { noteSeen } from "../../mail/last-seen.js";
import { addresseeName, type MessageView, present } from "../../mail/present.js";
import { isAwaited, setbackOf, waitForAnswer } from "../../mail/waiting.js";
import { earlierAnswers, hasAnswered } from "../../memory/earlier-answers.js";
import { renderEarlierAnswers } from "../../memory/render.js";
import type { Recalled } from "../../memory/results.js";
import { awaitedIn } from "../../work/awaited.js";
import { WAIT_COUNT } from "../../work/limits.js";
import { attachField, withAttachments } from "../attaching.js";
import { context, duration, optional, text, word } from "../fields.js";
import { failureOf, gather, type Outcome, renderOutcomes } from "../gathering.js";
import { Listener } from "../listener.js";
import { type MeshCall, operation } from "../operation.js";
import { quarantineNotice, requireFullMode } from "../sending.js";
import { Standby } from "../standby.js";

const DEFAULT_WAIT = MINUTE;

interface Asked {
  id: string;
  status: "answered" | "queued" | "timeout" | "quarantined";
  to: string;
  /** The answer's text, and the whole message. */
  answer?: string;
  message?: MessageView;
  /** The question's state for the peer, while there is no answer. */
  state?: DeliveryState;
  reachable?: boolean;
  /** What keeps the peer from seeing it at once, such as being at work or blocked. */
  outlook?: string;
  /** Why it is in quarantine, or why no answer is coming for now. */
  reason?: string;
  /** The id of the notice that gave that reason. */
  notice?: string;
  /** The peer's strong earlier answers to similar questions, when it cannot be reached now. */
  from_memory?: Recalled[];
  duplicate?: true;
  /** For several peers, one for each. `id` is then the first question's. */
  answers?: Outcome[];
}

function canAnswerNow(mesh: Mesh, recipient: string, asker: string, alone: boolean): boolean {
  const node = nodeById(mesh, recipient);
  return node
    ? isReachable(reachOfAddressee(mesh, node, recipient, asker, alone))
    : liveReceivers(mesh.store.home, recipient).length > 0;
}

async function outcomeOf(
  call: MeshCall,
  listener: Listener,
  question: Message,
  timeout: number,
  insists: boolean,
): Promise<Partial<Asked>> {
  const { mesh, me } = call;
  const recipient = addresseesOf(question)[0] ?? "";
  const cursor = logEnd(mesh);
  const setback = () => setbackOf(mesh, question, cursor);
  const wait = { timeout, signal: call.channel.signal };
  const standby = new Standby(call, Date.now() + timeout);
  const givesUp = () => (!insists && setback() !== undefined) || standby.stopIfDeadlocked([question]);
  const closer = await waitForAnswer(mesh, question, wait, givesUp);
  const state = deliveryTo(mesh, question.n, recipient)?.state;
  const notice = closer ? undefined : setback();
  if (notice) listener.prints(call, [notice.n], "read");
  if (closer || (notice && !insists)) listener.files?.lower(`awaits.${question.id}`);
  const outlook =
    closer || state === "read" || state === "offered"
      ? undefined
      : outlookOf(mesh, recipient, me.id, meansFirstAgent(question, recipient));
  if (!closer)
    return { status: "timeout", state, outlook, ...(notice && { reason: notice.body?.text, notice: notice.id }) };
  if (closer.author !== nodeOf(recipient) || state !== "answered") {
    const why = closer.kind === "leave" ? `${closer.from} left the mesh` : `${closer.from} closed its thread`;
    const cause = closer.meta.dismissed ? "the operator dismissed it" : why;
    throw stateError(`Question ${question.id} will not be answered: ${cause}. See: mesh show ${question.id}`);
  }
  noteSeen(mesh, me.id, [closer]);
  listener.prints(call, [closer.n], "read");
  const message = present(mesh, closer, me.id);
  return { status: "answered", outlook, answer: message.text, message };
}

interface Panel {
  body: Body;
  to: string;
  attach?: string[];
  timeout?: number;
  ttl?: number;
}

/** Puts one question to each of several peers, all or none, and waits once for those who can answer now. */
async function askPanel(call: MeshCall, { body, to, attach, timeout, ttl }: Panel): Promise<Asked> {
  const { mesh, me, session } = call;
  const { callId, isResumed } = call.origin;
  const typed = to.split(",").filter((address) => address.trim());
  if (typed.length === 0 || typed.length > WAIT_COUNT) throw usageError(`--to takes from 1 to ${WAIT_COUNT} peers.`);
  const addresses = new Map(typed.map((address) => [resolveRecipient(mesh, address.trim()), address.trim()]));
  const peers = [...addresses].map(([peer, address], index) => {
    const id = callId && idBeside(callId, index);
    const firstOf = firstAgentsIn(mesh, [address]);
    const reachable = canAnswerNow(mesh, peer, me.id, firstOf !== undefined) || (isResumed && isAwaited(mesh, id));
    return { id, to: peer, firstOf, isWaitedFor: timeout === undefined ? Boolean(reachable) : timeout > 0 };
  });
  const listener = new Listener(call);
  const waitsFor = listener.waitFor(timeout, DEFAULT_WAIT);
  const panel = [...addresses.keys()];
  const questions = mesh.store.write(() =>
    peers.map(({ isWaitedFor, ...peer }) => {
      const question = { ...peer, ttl, session, panel, waitsFor: isWaitedFor ? waitsFor : 0 };
      return withAttachments(call, attach, body, (body) => sendQuestion(mesh, me, { ...question, body })).message;
    }),
  );
  if (waitsFor > listener.patience)
    call.note(`The questions are sent. If this is cut short: mesh wait ${questions.map(({ id }) => id).join(" ")}`);
  const awaited = questions.flatMap((question) => awaitedIn(mesh, question, me.id));
  const isEnough = (closed: boolean[]) => peers.every(({ isWaitedFor }, index) => !isWaitedFor || closed[index]);
  const answers = (await gather(call, listener, awaited, { timeout: waitsFor, isEnough })).map((outcome) =>
    outcome.status === "open" ? { ...outcome, status: "queued" } : outcome,
  );
  const isAnswered = answers.every(({ status }) => status === "answered");
  const status = isAnswered ? "answered" : failureOf(answers) === "timeout" ? "timeout" : "queued";
  return { id: questions[0]?.id ?? "", status, to: answers.map(({ to }) => to).join(","), answers };
}

function renderUnanswered({ id, status, to, state, reachable, outlook, duplicate }: Asked): string {
  const later = "The answer will land in your inbox.";
  if (state === "expired") return `Question ${id} expired before ${to} answered.`;
  const who = outlook ? `, who is ${outlook}` : reachable ? "" : ", who cannot be reached now";
  if (status === "timeout") {
    return `No answer from ${to} yet: question ${id} is ${state === "read" ? "seen, and stays open" : "still queued"}. ${outlook ? `${to} is ${outlook}. ` : ""}${later} To wait longer: mesh wait ${id}`;
  }
  const queued = duplicate ? `Duplicate, not sent again: question ${id} is already queued` : `Question ${id} is queued`;
  return `${queued} for ${to}${who}. ${later}`;
}

export const ask = operation({
  name: "ask",
  group: "Core",
  summary: "Ask a peer a question, and wait for the answer if it can be reached",
  details:
    "A reachable peer is given 60 seconds, or less in a client that would not wait so long. For any other the question is queued and the command returns at once. " +
    "A wait that runs out exits 5, and a late answer lands in the inbox. " +
    "With `--to a,b,c` each is asked in private, and the answers are printed together.",
  examples: ['mesh ask "Which port does staging use?" --to api --context "Writing the proxy config"'],
  access: "member",
  warm: true,
  positional: ["text"],
  input: {
    text: text("question", "The question"),
    to: word(
      "address",
      "Whom to ask: a project, `project/name` or a node id, or several with commas; it is never guessed",
    ),
    context: context(),
    attach: attachField(),
    timeout: optional(duration("Wait this long even if the peer is unreachable; 0 only queues")),
    ttl: optional(duration("When the question expires; default: 24h")),
  },
  run({ text, to, context, timeout, ttl, attach }, call): Asked | Promise<Asked> {
    const { mesh, me, session } = call;
    requireFullMode(call, "ask");
    if (ttl === 0) throw usageError("--ttl must be longer than 0.");
    const body = { text, context: context || undefined };
    if (to.includes(",")) return askPanel(call, { body, to, attach, timeout, ttl });
    const recipient = resolveRecipient(mesh, to);
    // Looked at before sending: a one-shot waiter ends as soon as it has printed the question.
    const { callId: id, isResumed } = call.origin;
    // The peer's own waiter may be on its way from `mesh up` to Node just now.
    const firstOf = firstAgentsIn(mesh, [to]);
    const reachable =
      canAnswerNow(mesh, recipient, me.id, firstOf !== undefined) || Boolean(isResumed && isAwaited(mesh, id));
    const listener = new Listener(call);
    const usual = reachable ? DEFAULT_WAIT : 0;
    const waitsFor = listener.waitFor(timeout, usual);
    const { message, collapsed } = withAttachments(call, attach, body, (body) =>
      sendQuestion(mesh, me, { id, body, to: recipient, firstOf, ttl, session, waitsFor }),
    );
    const asked: Asked = { id: message.id, status: "queued", to: addresseeName(mesh, message, recipient), reachable };
    if (collapsed) asked.duplicate = true;
    if (message.quarantinedFor) return { ...asked, status: "quarantined", reason: message.quarantinedFor };
    asked.outlook = outlookOf(mesh, recipient, me.id, firstOf !== undefined);
    if (waitsFor > 0) {
      if (asked.outlook) call.note(`${asked.to} is ${asked.outlook}.`);
      // Said now, because the client may kill the command or stop listening to it.
      if (waitsFor > listener.patience)
        call.note(`Question ${message.id} is sent. If this wait is cut short, the answer will land in your inbox.`);
      const promised = Math.min(timeout ?? usual, DEFAULT_WAIT);
      if (promised > listener.patience) listener.files?.raise(`awaits.${message.id}`, String(mesh.now() + promised));
      return outcomeOf(call, listener, message, waitsFor, timeout !== undefined).then((outcome) => ({
        ...asked,
        ...outcome,
      }));
    }
    if (reachable || !hasAnswered(mesh, nodeOf(recipient))) return asked;
    return earlierAnswers(mesh, nodeOf(me.id), nodeOf(recipient), text).then((found) =>
      found.length > 0 ? { ...asked, from_memory: found } : asked,
    );
  },
  render(asked) {
    if (asked.answers) return renderOutcomes(asked.answers);
    if (asked.message) return frame(asked.message);
    if (asked.status === "quarantined") return quarantineNotice(asked);
    return (
      renderUnanswered(asked) +
      (asked.reason ? `\nNotice ${asked.notice}:\n${quote(asked.reason)}` : "") +
      renderEarlierAnswers(asked.from_memory)
    );
  },
  failure: (asked) => failureOf(asked.answers ?? [asked]),
});
