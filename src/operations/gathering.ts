import type { ErrorCode } from "../base/errors.js";
import { MINUTE, SECOND } from "../base/time.js";
import { watchUntil } from "../log/watch.js";
import type { AttachmentView } from "../mail/attachments.js";
import { frame } from "../mail/frame.js";
import { noteSeen } from "../mail/last-seen.js";
import { PAGE_BYTES } from "../mail/limits.js";
import { type MessageView, present } from "../mail/present.js";
import { keepForAsker } from "../mail/waiting.js";
import type { Awaited, Standing } from "../work/awaited.js";
import type { Listener } from "./listener.js";
import type { MeshCall } from "./operation.js";
import { Standby } from "./standby.js";

/** Early results are kept from hooks by short leases, so that those of a killed wait soon reach the inbox. */
const RENEWAL_MS = 5 * SECOND;
const KEPT_MS = 3 * RENEWAL_MS;

/** The least room that a result has on a crowded page, in bytes. */
const LEAST_ROOM = 300;

/** The messages behind an outcome, for text output. As a symbol it stays out of the JSON, which has their words once. */
const VIEWS = Symbol("views");

export interface Outcome {
  id: string;
  to?: string;
  /** How it closed; else `timeout`, or `open` where the wait ended without it. */
  status: string;
  answer?: string;
  /** Why there is no answer. */
  reason?: string;
  /** The messages that those words are from. */
  messages?: string[];
  marks?: string[];
  attachments?: AttachmentView[];
  [VIEWS]?: MessageView[];
}

const FAILURES = ["failed", "cancelled", "expired"];

export interface Gathering {
  /** Milliseconds. */
  timeout: number;
  /** Whether those that have closed are enough. By default, all must. */
  isEnough?(closed: boolean[]): boolean;
}

async function watch(call: MeshCall, awaited: readonly Awaited[], { timeout, isEnough }: Gathering) {
  const { mesh, me, channel } = call;
  let end = Date.now() + timeout;
  const standby = new Standby(call, end);
  let standings: Standing[] = [];
  let keptAt = 0;
  let keptCount = 0;
  const look = () => {
    standings = awaited.map((one) => one.look());
    const closed = standings.map(({ status }) => status !== undefined);
    if (isEnough?.(closed) ?? closed.every(Boolean)) return true;
    if (Date.now() >= end) return false;
    const open = awaited.flatMap(({ message }, at) => (closed[at] ? [] : (standings[at]?.asking ?? message)));
    if (standby.stopIfDeadlocked(open)) {
      end = 0;
      return false;
    }
    standby.record(open);
    const early = standings.flatMap(({ messages }) => messages.map(({ n }) => n));
    if (early.length > 0 && (early.length !== keptCount || Date.now() - keptAt >= RENEWAL_MS)) {
      keepForAsker(mesh, me.id, early, KEPT_MS);
      [keptAt, keptCount] = [Date.now(), early.length];
    }
    return false;
  };
  let isOver = look();
  try {
    while (!isOver && Date.now() < end && !channel.signal?.aborted) {
      const isKeeping = keptCount > 0;
      const step = Math.min(end - Date.now(), isKeeping ? RENEWAL_MS : 60 * MINUTE);
      const mustTurn = () => {
        isOver = look();
        return isOver || Date.now() >= end || (!isKeeping && keptCount > 0);
      };
      await watchUntil(mesh, mustTurn, step, channel.signal);
    }
    isOver ||= look();
    return { standings, isOver };
  } finally {
    standby.end();
  }
}

/** Waits once for all of them, and accounts for the results as mail that the command prints. */
export async function gather(
  call: MeshCall,
  listener: Listener,
  awaited: readonly Awaited[],
  gathering: Gathering,
): Promise<Outcome[]> {
  const { mesh, me } = call;
  const promisedUntil = mesh.now() + MINUTE;
  const { standings, isOver } = await watch(call, awaited, gathering);
  const shown = standings.flatMap(({ status, messages }) => (status ? messages : []));
  const early = standings.flatMap(({ status, messages }) => (status ? [] : messages.map(({ n }) => n)));
  if (early.length > 0) keepForAsker(mesh, me.id, early, 0);
  noteSeen(mesh, me.id, shown);
  listener.prints(call, [...new Set(shown.map(({ n }) => n))], "read");
  return awaited.map(({ id, to }, index) => {
    const { status, messages, asking } = standings[index] as Standing;
    if (!status) {
      // The client cut the wait short, so the end of its turn gives it the rest.
      if (!isOver && asking && gathering.timeout === listener.patience)
        listener.files?.raise(`awaits.${asking.id}`, String(promisedUntil));
      return { id, to, status: isOver ? "open" : "timeout" };
    }
    const views = messages.map((message) => present(mesh, message, me.id));
    const outcome: Outcome = { id, to, status, [VIEWS]: views };
    if (views.length === 0) return outcome;
    outcome[FAILURES.includes(status) ? "reason" : "answer"] = views.map(({ text }) => text).join("\n\n");
    outcome.messages = views.map((view) => view.id);
    const marks = views.flatMap((view) => view.marks ?? []);
    const attachments = views.flatMap((view) => view.attachments ?? []);
    return { ...outcome, ...(marks.length > 0 && { marks }), ...(attachments.length > 0 && { attachments }) };
  });
}

const isPending = ({ status }: Outcome) => status === "timeout" || status === "open" || status === "queued";

export function renderOutcomes(outcomes: readonly Outcome[]): string {
  const count = outcomes.flatMap((outcome) => outcome[VIEWS] ?? []).length;
  const room = Math.max(LEAST_ROOM, Math.floor(PAGE_BYTES / Math.max(count, 1)) - 100);
  const named = ({ id, to }: Outcome) => (to ? `${id} (${to})` : id);
  const closed = outcomes
    .filter((outcome) => !isPending(outcome))
    .flatMap((outcome) => {
      const frames = (outcome[VIEWS] ?? []).map((view) => frame({ ...view, reply_to: null }, { room }));
      return [`${frames.length > 0 ? outcome.id : named(outcome)} ${outcome.status}`, ...frames];
    });
  const pending = outcomes.filter(isPending);
  if (pending.length === 0) return closed.join("\n");
  const whom = pending.flatMap(({ to }) => to ?? []).join(", ");
  const ids = [...new Set(pending.map(({ id }) => id))].join(" ");
  return [...closed, `Still open${whom && ` (${whom})`}: mesh wait ${ids}`].join("\n");
}

export function failureOf(outcomes: readonly Pick<Outcome, "status">[]): ErrorCode | undefined {
  const has = (...statuses: string[]) => outcomes.some(({ status }) => statuses.includes(status));
  if (has("timeout")) return "timeout";
  if (has(...FAILURES)) return "state";
  return has("quarantined") ? "stopped" : undefined;
}
