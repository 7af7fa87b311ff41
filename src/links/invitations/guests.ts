/** The beginning and end of a guest token, on the machines that are no guests. */
import { usageError } from "../../base/errors.js";
import { nodesMatching } from "../../directory/addresses.js";
import { announce } from "../../directory/membership.js";
import { nodeById, profileOf } from "../../directory/nodes.js";
import { append } from "../../log/append.js";
import type { Mesh } from "../../log/feature.js";
import { OPERATOR, operator } from "../../log/message.js";
import { changeLinksConfig, type Guest, linksConfig } from "../config.js";
import { isGuestHome } from "../guest-home.js";
import type { LinkKind } from "../link.js";
import { RETIREMENT, ROSTER, recordsOf } from "../machines/records.js";
import { guestNodeOf } from "../signing/guests.js";
import { Policy } from "../signing/policy.js";
import { signedMessages } from "../signing/signatures.js";
import { reassess } from "../signing/trust.js";
import { isOver } from "./admit.js";

// Two URLs can lead to one account, so a guest and a link that it must not read are never of the same kind.

export function refuseBesideGuests(mesh: Mesh, kind: LinkKind, settings: unknown): void {
  const danger = kind.unfitForGuests?.(settings);
  const { guests = [] } = linksConfig(mesh);
  const guest = danger && guests.find((one) => one.kind === kind.name && new Policy(mesh).isActiveGuest(one.key));
  if (guest)
    throw usageError(`The guest ${guest.project} ${danger}. End its login, and run: mesh link retire ${guest.project}`);
}

export function refuseUnfitLinks(mesh: Mesh, kind: LinkKind): void {
  for (const link of linksConfig(mesh).links) {
    const danger = link.kind === kind.name && kind.unfitForGuests?.(link.settings);
    if (danger) throw usageError(`A guest ${danger}. Invite it over another kind of link, named with --link.`);
  }
}

/** The project joins here and now, so that a home which only runs the gate has nothing to write. */
export function addGuest(mesh: Mesh, guest: Guest): void {
  const { project } = guest;
  const id = guestNodeOf(project);
  if (nodesMatching(mesh.store, project).some((node) => node.mesh === mesh.name && !node.hasLeft && node.id !== id)) {
    throw usageError(`Mesh ${mesh.name} has a project named ${project}. Give the guest a name of its own, such as ci.`);
  }
  const role = "A guest, such as a CI job or a container. It reads its mail only while one is running";
  announce(mesh, "join", id, { project, role, agent: "script", mode: "full", topics: [], every: null, host: "guest" });
  changeLinksConfig(mesh, ({ guests = [] }) => ({ guests: [...guests, guest] }));
}

/** It names each message that stands, so that every machine draws the same line and nothing can be backdated past it. */
export function revokeGuest(mesh: Mesh, key: string, why = "is revoked"): void {
  mesh.store.write(() => {
    const before = new Policy(mesh);
    const project = before.guests.get(key);
    if (project === undefined || !before.isActiveGuest(key)) return;
    const kept = signedMessages(mesh).flatMap((one) => (one.key === key && one.proof === "vouched" ? one.id : []));
    const text = `A guest token of ${project} ${why}: its past stands, and nothing new from it counts.`;
    append(mesh, { kind: RETIREMENT, author: operator, to: [OPERATOR], body: { text }, meta: { key, kept } });
    reassess(mesh);
    const node = nodeById(mesh, guestNodeOf(project));
    const isLast = ![...before.guests].some(
      ([other, of]) => other !== key && of === project && before.isActiveGuest(other),
    );
    if (isLast && node && !node.hasLeft) announce(mesh, "leave", node.id, profileOf(node));
  });
}

/**
 * A token ends by its maker's clock, or by any machine's once its maker is retired. Call it after a fetch, so that what
 * a guest wrote in time stands.
 */
export function revokeExpiredGuests(mesh: Mesh): void {
  const { guests = [] } = linksConfig(mesh);
  if (isGuestHome(mesh) || (guests.length === 0 && recordsOf(mesh, ROSTER).length === 0)) return;
  const policy = new Policy(mesh);
  if (policy.isRetired(policy.ownKey)) return;
  // Our own rosters have the tokens that a restored `config/` lacks.
  const inherited = policy.rosters
    .flatMap(({ by, guests }) => (by === policy.ownKey || (policy.isRetired(by) && policy.hasPast(by)) ? guests : []))
    .filter(({ expires }) => expires !== undefined && mesh.now() > expires);
  for (const { key } of [
    ...guests.filter((guest) => policy.isActiveGuest(guest.key) && isOver(mesh, guest)),
    ...inherited,
  ])
    if (policy.isActiveGuest(key)) revokeGuest(mesh, key, "has expired");
}
