import { MeshError, usageError } from "../../base/errors.js";
import { oneLine, printableJson } from "../../base/text.js";
import { SECOND } from "../../base/time.js";
import { attention } from "../../log/feature.js";
import { mailCounts } from "../../mail/deliveries.js";
import { frameMail } from "../../mail/frame.js";
import { hookBlock, hookMail } from "../../mail/hook-block.js";
import { pendingMail } from "../../mail/inbox.js";
import { noteHumanPrompt } from "../../mail/last-seen.js";
import { PAGE_MESSAGES } from "../../mail/limits.js";
import { confirmOffers, offer, releaseOffers } from "../../mail/offers.js";
import type { MessageView } from "../../mail/present.js";
import { printedTo } from "../../mail/printed.js";
import { receiveAtBell, type Wait } from "../../mail/waiting.js";
import { BellWatcher, LOG_BELL } from "../../store/bells.js";
import { explainFault } from "../../store/faults.js";
import { count, duration, flag, optional } from "../fields.js";
import { Listener } from "../listener.js";
import { type Call, type MeshCall, operation } from "../operation.js";
import { roomFor } from "../paging.js";

const DEFAULT_WAIT = 55 * SECOND;

const SHORT_TEXT = 160;

const isNotJoined = (error: unknown) => error instanceof MeshError && error.code === "not_joined";

function hook(call: Call): string | undefined {
  try {
    const { mesh, me, session } = call.identify("node");
    const reader = { recipient: me.id, session };
    noteHumanPrompt(mesh, me.id);
    confirmOffers(mesh, reader);
    call.afterOutput((delivered) => delivered || releaseOffers(mesh, reader));
    return hookBlock(hookMail(mesh, reader)) || undefined;
  } catch (error) {
    // A folder that has not joined, or in which several nodes could be meant, gets no text at all.
    if (isNotJoined(error) || (error instanceof MeshError && error.code === "usage")) return undefined;
    return hookBlock(`Mail could not be checked. ${oneLine(explainFault(error, call.runtime.home).message, 600)}`);
  }
}

async function waitForOne(call: MeshCall, listener: Listener, wait: Wait): Promise<MessageView[] | undefined> {
  const { mesh, me, session } = call;
  const reader = { recipient: me.id, session, isWaiting: true };
  confirmOffers(mesh, reader);
  const take = () => {
    const { mail, hasMore } = offer(mesh, reader, attention.normal, { messages: 1 });
    const [first] = mail;
    // The most pressing comes first, and what is left may bear on it.
    if (first && hasMore && call.channel.bounded) call.note("More is waiting: mesh read");
    if (first) listener.prints(call, [first.message.n], first.view.open ? "open" : "printed");
    return first && [first.view];
  };
  return receiveAtBell(mesh, me.id, "wait", wait, () => mesh.store.write(take, { durable: false }));
}

async function monitor({ mesh, me, session, channel }: MeshCall, wait: Wait): Promise<undefined> {
  const reader = { recipient: me.id, session, monitor: "" };
  try {
    await receiveAtBell(mesh, me.id, "monitor", wait, (receiver) => {
      reader.monitor = receiver.id;
      for (let hasMore = true; hasMore; ) {
        const offered = offer(mesh, reader, attention.normal, { messages: PAGE_MESSAGES / 4 });
        for (const { view } of offered.mail) channel.emit?.(view, printableJson(view));
        hasMore = offered.hasMore;
      }
    });
  } finally {
    if (reader.monitor) releaseOffers(mesh, reader);
  }
}

function look(call: MeshCall, limit: number | undefined): MessageView[] {
  const { mesh, me, node, session, channel } = call;
  const { mail, hasMore } = pendingMail(mesh, me.id, roomFor(call, limit));
  if (hasMore) call.note("More is waiting. `mesh read` works through it; `mesh inbox --json` gives it all.");
  if (!channel.bounded || !node) return mail.map(({ view }) => view);
  const printed = new Set(printedTo(mesh, { recipient: me.id, session }).map(({ message }) => message));
  return mail.map(({ message, view }) => {
    // A short question costs no more than the way to it.
    const isKnown =
      view.state === "read" ? view.text.length > SHORT_TEXT : view.state === "offered" && printed.has(message.n);
    return isKnown ? { ...view, shown_earlier: true } : view;
  });
}

function noteTimeout({ mesh, me, note }: MeshCall): void {
  const { unread, open } = mailCounts(mesh, me.id);
  const earlier = unread + open > 0 ? " `mesh inbox` lists what is still unread or unanswered." : "";
  note(`Timed out: no new mail.${earlier}`);
}

/** A client starts its monitor with the session, which may be before the folder joins. */
async function onceJoined(call: Call, { timeout, signal }: Wait): Promise<MeshCall | undefined> {
  const end = Date.now() + timeout;
  const bell = new BellWatcher(call.runtime.home, LOG_BELL);
  try {
    while (!signal?.aborted && Date.now() < end) {
      try {
        return call.identify("member");
      } catch (error) {
        if (!isNotJoined(error)) throw error;
      }
      await bell.next(end - Date.now(), signal);
    }
    return undefined;
  } finally {
    bell.close();
  }
}

export const inbox = operation({
  name: "inbox",
  group: "Core",
  summary: "Show what is unread or unanswered, or wait for mail",
  details:
    "Plain `inbox` changes nothing. What --wait, --monitor or --hook prints is only offered: unless it is read, " +
    "answered or confirmed by the same receiver's next command, it comes back after five minutes.",
  examples: ["mesh inbox", "mesh inbox --wait --wait-timeout 5m", "mesh inbox --wait --monitor"],
  access: "anyone",
  warm: true,
  looksOnly: "never",
  input: {
    wait: flag("Wait for one message; if none comes, say so on standard error only"),
    waitTimeout: {
      ...optional(
        duration(
          "How long to wait (also --timeout); default: 55s or what the client allows, or for ever with --monitor; 0 is for ever",
        ),
      ),
      alias: "timeout",
    },
    monitor: flag("With --wait: stay up, and print one JSON line for each message"),
    responderOnly: flag("With --wait: do nothing unless this node is a responder"),
    hook: flag("Print a block for a prompt hook, or nothing; always exits 0"),
    limit: optional(count("The most messages to show")),
  },
  async run(input, call): Promise<MessageView[] | string | undefined> {
    if (input.hook) return hook(call);
    if (!input.wait) {
      if (input.monitor || input.responderOnly || input.waitTimeout !== undefined) {
        throw usageError("--monitor, --responder-only and --wait-timeout go with --wait.");
      }
      return look(call.identify("member"), input.limit);
    }
    if (input.monitor && !call.channel.emit) throw usageError("--monitor streams, so it cannot be used here.");
    const listener = new Listener(call);
    const asked = input.waitTimeout === 0 ? Number.POSITIVE_INFINITY : input.waitTimeout;
    const timeout = input.monitor ? (asked ?? Number.POSITIVE_INFINITY) : listener.waitFor(asked, DEFAULT_WAIT);
    const wait = { timeout, signal: call.channel.signal };
    const joined = input.monitor ? await onceJoined(call, wait) : call.identify("member");
    if (!joined || (input.responderOnly && joined.node?.mode !== "responder")) return undefined;
    if (input.monitor) return monitor(joined, wait);
    const mail = await waitForOne(joined, listener, wait);
    if (!mail && !wait.signal?.aborted) noteTimeout(joined);
    return mail;
  },
  render: (output) => (typeof output === "string" ? output : frameMail(output ?? []) || "No pending messages."),
});
