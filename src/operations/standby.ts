import { DAY } from "../base/time.js";
import { WORKER } from "../directory/sessions.js";
import { writerOf } from "../log/agents.js";
import type { Message } from "../log/message.js";
import { deliveryTo } from "../mail/deliveries.js";
import { signer } from "../mail/present.js";
import { causeOfDeadlock, endWait, noteAsker } from "../mail/waiting.js";
import { obstacleTo } from "../work/workers/availability.js";
import { workerOf } from "../work/workers/config.js";
import { waitingFor } from "../work/workers/queue.js";
import { isModel } from "./model-caller.js";
import type { MeshCall } from "./operation.js";

/** Whether the caller could break off to answer mail. A program, a person or a worker's run could not be told to. */
function answersMail(call: MeshCall): boolean {
  const { caller, channel, node, session } = call;
  if (!channel.bounded || !node || caller.session?.client === WORKER) return false;
  return session !== undefined || isModel(call, node);
}

/** Whether the caller's worker will take this mail, or has just taken it. */
function isLeftToWorker({ mesh, me }: MeshCall, { n }: Message): boolean {
  const worker = workerOf(mesh, me.id);
  if (!worker || worker.type === "tmux" || obstacleTo(mesh, worker)) return false;
  return waitingFor(mesh, worker).some((message) => message.n === n) || deliveryTo(mesh, n, me.id)?.state !== "queued";
}

/**
 * One command's wait for answers. An agent sees no mail while it waits, so two that wait for each other would both run
 * out of time. Each therefore records what it waits for, and the one that finds the circle closed stops.
 */
export class Standby {
  private readonly recorded = new Map<string, Message>();
  private isStopped = false;

  constructor(
    private readonly call: MeshCall,
    private readonly endsAt: number,
  ) {}

  /** Records that it waits for answers to those of these messages that the caller wrote. */
  record(awaited: readonly Message[]): void {
    const { mesh, me, session } = this.call;
    for (const message of awaited) {
      if (this.recorded.has(message.id) || writerOf(message) !== me.id) continue;
      noteAsker(mesh, message, session, Math.min(this.endsAt - Date.now(), DAY));
      this.recorded.set(message.id, message);
    }
  }

  /** Tells the caller, once, if these answers will not come before it gives one. Gives whether it has been told. */
  stopIfDeadlocked(awaited: readonly Message[]): boolean {
    const { mesh, me, note } = this.call;
    const cause = !this.isStopped && answersMail(this.call) && causeOfDeadlock(mesh, me.id, awaited);
    if (cause && !isLeftToWorker(this.call, cause)) {
      note(
        `Stopped, as ${signer(mesh, cause)} waited for you in turn. Answer ${cause.id} (mesh read), then wait again.`,
      );
      this.isStopped = true;
    }
    return this.isStopped;
  }

  end(): void {
    for (const message of this.recorded.values()) endWait(this.call.mesh, message);
  }
}
