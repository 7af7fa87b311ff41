import { DAY } from "../base/time.js";
import { WORKER } from "../directory/sessions.js";
import { writerOf } from "../log/agents.js";
import type { Message } from "../log/message.js";
import { signer } from "../mail/present.js";
import { endWait, noteAsker, unseenAndAwaited } from "../mail/waiting.js";
import { isModel } from "./model-caller.js";
import type { MeshCall } from "./operation.js";

/** Whether the caller could break off to answer mail. A program, a person or a worker's run could not be told to. */
function answersMail(call: MeshCall): boolean {
  const { caller, channel, node, session } = call;
  if (!channel.bounded || !node || caller.session?.client === WORKER) return false;
  return session !== undefined || isModel(call, node);
}

/**
 * One command's wait for answers. An agent sees no mail while it waits, so two that wait for each other would both run
 * out of time. Each therefore records what it waits for, and gives way to whoever waits for it.
 */
export class Standby {
  private readonly noted = new Map<string, Message>();
  private hasGivenWay = false;

  constructor(
    private readonly call: MeshCall,
    private readonly endsAt: number,
  ) {}

  /** Records that it waits for an answer to this message, if the caller wrote it. */
  isFor(message: Message): void {
    const { mesh, me, session } = this.call;
    if (this.noted.has(message.id) || writerOf(message) !== me.id) return;
    noteAsker(mesh, message, session, Math.min(this.endsAt - Date.now(), DAY));
    this.noted.set(message.id, message);
  }

  /** Whether it must end now, in which case the caller has been told why. */
  givesWay(): boolean {
    const { mesh, me, note } = this.call;
    const asking = !this.hasGivenWay && answersMail(this.call) && unseenAndAwaited(mesh, me.id);
    if (asking) {
      note(`Stopped waiting, as ${signer(mesh, asking)} waits for you. Answer ${asking.id} first: mesh read`);
      this.hasGivenWay = true;
    }
    return this.hasGivenWay;
  }

  end(): void {
    for (const message of this.noted.values()) endWait(this.call.mesh, message);
  }
}
