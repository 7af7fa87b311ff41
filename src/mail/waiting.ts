import { MeshError } from "../base/errors.js";
import { nodeById } from "../directory/nodes.js";
import { isLocal } from "../directory/places.js";
import { type HeldReceiver, holdReceiver } from "../directory/receivers.js";
import { addresseesOf, writerOf } from "../log/agents.js";
import { catchUp, nextDeadline } from "../log/deadlines.js";
import type { Mesh } from "../log/feature.js";
import { type Message, SYSTEM } from "../log/message.js";
import { messageById, repliesIn, selectMessages } from "../log/read.js";
import { BellWatcher, LOG_BELL, ping, recipientKey } from "../store/bells.js";
import { deliveriesOf, deliveryTo } from "./deliveries.js";
import { ASKER, stored } from "./holders.js";
import { deliveriesIn } from "./inbox.js";
import { nextLeaseEnd, releaseDeadMonitors } from "./offers.js";
import { pingReaders } from "./ringing.js";
import { mailboxesOf } from "./sharing.js";

export interface Wait {
  /** Milliseconds; Infinity waits for ever. */
  timeout: number;
  signal?: AbortSignal;
}

/**
 * Calls `look` now, and again whenever the recipient's bell rings or one of its leases or deadlines ends, until it gives
 * a value. In between, the process does nothing. Gives undefined on timeout or abort.
 */
export async function waitAtBell<T>(
  mesh: Mesh,
  recipient: string,
  { timeout, signal }: Wait,
  look: () => T | undefined,
): Promise<T | undefined> {
  const end = Date.now() + timeout;
  const bell = new BellWatcher(mesh.store.home, recipientKey(mesh.name, recipient));
  try {
    while (!signal?.aborted) {
      catchUp(mesh);
      const found = look();
      if (found !== undefined) return found;
      if (Date.now() >= end) break;
      const now = mesh.now();
      // A lease that has already ended was of no use to `look`, and must not make this spin.
      const times = [nextDeadline(mesh, recipient), nextLeaseEnd(mesh, recipient)].filter((time) => time > now);
      await bell.next(Math.min(end - Date.now(), ...times.map((time) => time - now + 1)), signal);
    }
    return undefined;
  } finally {
    bell.close();
  }
}

/** Like `waitAtBell`, with the node reachable through a receiver of this kind for as long as it lasts. */
export async function receiveAtBell<T>(
  mesh: Mesh,
  recipient: string,
  kind: string,
  wait: Wait,
  look: (receiver: HeldReceiver) => T | undefined,
): Promise<T | undefined> {
  const stop = new AbortController();
  const abort = () => stop.abort();
  if (wait.signal?.aborted) return undefined;
  wait.signal?.addEventListener("abort", abort);
  let failure: unknown;
  const receiver = holdReceiver(mesh, recipient, kind, (error) => {
    failure = error;
    abort();
  });
  try {
    releaseDeadMonitors(mesh, recipient);
    const found = await waitAtBell(mesh, recipient, { ...wait, signal: stop.signal }, () => {
      if (nodeById(mesh, recipient)?.hasLeft)
        throw new MeshError("not_joined", "This node left. Run `mesh join` to come back.");
      return look(receiver);
    });
    if (failure) throw failure;
    return found;
  } finally {
    wait.signal?.removeEventListener("abort", abort);
    receiver.release();
  }
}

/** Records who will wait, and for how long, for the answer to a message: that decides who is shown it. */
export function noteAsker(mesh: Mesh, { id, n }: Message, session: string | undefined, waitsFor: number): void {
  const note = () => {
    const sql = "REPLACE INTO askers (question, session, waits_until) VALUES (?, ?, ?)";
    mesh.store.run(sql, id, session ?? null, mesh.now() + waitsFor);
    // Those who have not seen it may be in a wait of their own.
    for (const { recipient, state } of deliveriesOf(mesh, n))
      if (state === "queued" && isLocal(mesh, recipient)) pingReaders(mesh, recipient);
    ping(mesh.store, LOG_BELL);
  };
  mesh.store.write(note, { durable: false });
}

/**
 * The message that keeps an agent's wait for these answers from ending: the agent has not been shown it, and whoever
 * owes one of them waits, directly or through others, for its answer.
 */
export function causeOfDeadlock(mesh: Mesh, agent: string, awaited: readonly Message[]): Message | undefined {
  const waitedFor = "(SELECT n FROM askers CROSS JOIN messages ON id = question WHERE waits_until > ?)";
  const unseen = deliveriesIn(mesh, agent, "queued", -1, [`open = 1 AND message IN ${waitedFor}`, mesh.now()]);
  if (unseen.length === 0) return undefined;
  const others = selectMessages(mesh, `WHERE m.n IN ${waitedFor} AND +m.mesh = ?`, mesh.now(), mesh.name);
  const chain = new Set(awaited);
  for (const { n } of chain) {
    const owing = deliveriesOf(mesh, n).flatMap(({ open, recipient }) => (open ? recipient : []));
    for (const other of others) if (mailboxesOf(writerOf(other)).some((id) => owing.includes(id))) chain.add(other);
  }
  return [...chain].find(({ n }) => unseen.some(({ message }) => message === n));
}

/** Ends a wait. A question stays its session's until it closes. */
export function endWait(mesh: Mesh, { id, kind }: Message): void {
  const change = kind === "question" ? "UPDATE askers SET waits_until = 0" : "DELETE FROM askers";
  mesh.store.writeIfFree(() => mesh.store.run(`${change} WHERE question = ?`, id));
}

/** Keeps queued answers from hooks and waiters for `duration` ms, while their asker waits for the others. */
export function keepForAsker(mesh: Mesh, asker: string, messages: readonly number[], duration: number): void {
  const keep = () => {
    mesh.store.run(
      `UPDATE deliveries SET holder = ?, until = ?
        WHERE message IN (SELECT value FROM json_each(?)) AND recipient IN (?, ?) AND +state = 'queued' AND open = 0`,
      ...[stored(ASKER), mesh.now() + duration, JSON.stringify(messages), ...mailboxesOf(asker)],
    );
    if (duration === 0) pingReaders(mesh, asker);
  };
  mesh.store.write(keep, { durable: false });
}

/** Whether an `ask` had begun to wait for this question's answer, or it has come. A wait that ended leaves a 0. */
export const isAwaited = (mesh: Mesh, question = ""): boolean =>
  mesh.store.get(
    "SELECT 1 FROM askers WHERE question = ? AND waits_until NOT BETWEEN 1 AND ?",
    question,
    mesh.now(),
  ) !== undefined || repliesIn(mesh, question, 1).length > 0;

/** The latest notice, since a place in the log, that a question will not be answered soon. */
export const setbackOf = (mesh: Mesh, question: Message, cursor: number): Message | undefined =>
  repliesIn(mesh, question.thread, 20).findLast(
    ({ n, author, replyTo, meta }) => n > cursor && author === SYSTEM && replyTo === question.id && meta.unavailable,
  );

/**
 * Waits until a question is no longer open for the peer asked, or `givesUp` says so. Gives the message that closed it,
 * if one did.
 */
export async function waitForAnswer(mesh: Mesh, question: Message, wait: Wait, givesUp: () => boolean) {
  try {
    const ended = await waitAtBell(mesh, writerOf(question), wait, () => {
      // Under the write lock, so that a commit whose sender died before its ping has finished.
      const delivery = mesh.store.write(() => deliveryTo(mesh, question.n, addresseesOf(question)[0] ?? ""), {
        durable: false,
      });
      return delivery && (!delivery.open || givesUp()) ? delivery : undefined;
    });
    return ended?.closedBy ? messageById(mesh, ended.closedBy) : undefined;
  } finally {
    endWait(mesh, question);
  }
}
