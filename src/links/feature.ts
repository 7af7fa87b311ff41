import { someOf } from "../base/text.js";
import { namesOf, recordAsLeft } from "../directory/nodes.js";
import { isLocal } from "../directory/places.js";
import { writerOf } from "../log/agents.js";
import type { Feature, Mesh } from "../log/feature.js";
import { isGuestMachine, isGuestNode } from "../log/guests.js";
import { isProfile } from "../log/lasting.js";
import { numberOf } from "../log/link-deliveries.js";
import { secretIn } from "../log/masking.js";
import { type Message, OPERATOR } from "../log/message.js";
import { markRead } from "../mail/inbox.js";
import { lineageOf } from "../store/incarnations.js";
import { type LinkConfig, linksConfig } from "./config.js";
import { keepGuestInBounds } from "./guest-home.js";
import { settleForgotten } from "./incoming/withheld.js";
import { recordSession } from "./outgoing/activity.js";
import { askForRound, autoSync, notLive, nudge } from "./running/nudge.js";
import { lastAssessment, statusOf } from "./state.js";
import { remoteReach } from "./status/presence.js";

/** Only a live link that works takes mail away as it is written. */
function warnSender(mesh: Mesh, message: Message, all: readonly LinkConfig[], idle: readonly LinkConfig[]): void {
  const elsewhere = () => message.to.filter((id) => id !== OPERATOR && !isLocal(mesh, id));
  if (secretIn(message.body) && elsewhere().length > 0) {
    mesh.note(
      `No link carries a credential, so ${someOf(namesOf(mesh, elsewhere()))} will not get ${message.id} unless the ` +
        "operator releases it from quarantine. Send it again without the credential.",
    );
    return;
  }
  const failures = all.map(({ name }) => ({ name, why: statusOf(mesh, name, "failure")?.why }));
  if (all.some((link, index) => link.replicates && !idle.includes(link) && !failures[index]?.why)) return;
  const away = elsewhere();
  if (away.length === 0) return;
  const failed = failures.find(({ why }) => why);
  const next = failed
    ? `Link ${failed.name} is failing: ${failed.why}`
    : mesh.config.get(autoSync())
      ? `A sync is on its way; \`mesh show ${message.id}\` tells when a server has it.`
      : "Run: mesh sync";
  mesh.note(`Not yet sent from this machine to ${someOf(namesOf(mesh, away))}. ${next}`);
}

export const links: Feature = {
  kinds: {
    link: { record: true },
    accept: { record: true },
    roster: { record: true, authority: true },
    seen: { record: true },
    retire: { authority: true, attention: "receipt" },
  },
  settings: () => [autoSync()],

  amend: keepGuestInBounds,

  fold(mesh, { kind, machine, author, meta }) {
    if (kind === "seen") markRead(mesh, writerOf({ author, meta }), [numberOf(mesh, String(meta.target)) ?? 0]);
    if (!isProfile(kind) || isGuestNode(author) || machine === mesh.store.machine) return;
    if (lastAssessment(mesh)?.gone.includes(lineageOf(machine))) recordAsLeft(mesh, author);
  },

  react: settleForgotten,

  committed(mesh, message) {
    if (message.machine !== mesh.store.machine || message.seq === 0) return undefined;
    const all = linksConfig(mesh).links;
    if (all.length === 0) return undefined;
    const idle = notLive(mesh, all);
    if (!message.quarantinedFor) warnSender(mesh, message, all, idle);
    return nudge(mesh, idle);
  },

  session(mesh, { moment, node }) {
    const all = linksConfig(mesh).links;
    if (all.length > 0 && moment === "start") recordSession(mesh, node);
    const idle = notLive(mesh, all);
    // A live git link would fetch only within the minute.
    const polled = all.filter((link) => link.kind === "git" && !idle.includes(link));
    for (const { name } of polled) mesh.store.writeIfFree(() => askForRound(mesh, name));
    return nudge(mesh, idle);
  },

  marks: (_mesh, { machine, kind }) =>
    isGuestMachine(machine)
      ? [kind === "review-request" ? "guest: check this against the content itself" : "guest"]
      : undefined,

  reach: remoteReach,

  async status(mesh) {
    const all = linksConfig(mesh).links;
    if (all.length === 0) return [];
    const { reportOn, summarize } = await import("./status/report.js");
    return all.map((link) => `Link ${link.name}: ${summarize(mesh, reportOn(mesh, link))}`);
  },

  async health(mesh) {
    return linksConfig(mesh).links.length === 0 ? [] : (await import("./status/report.js")).linkChecks(mesh);
  },

  async tick(mesh) {
    const idle = notLive(mesh, linksConfig(mesh).links);
    if (idle.length > 0) await (await import("./running/sync.js")).syncLinks(mesh, idle, { asked: false });
  },
};
