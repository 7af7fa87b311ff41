import { randomBytes } from "node:crypto";
import { stateError, usageError } from "../../base/errors.js";
import { oneLine, someOf } from "../../base/text.js";
import { hostName } from "../../directory/membership.js";
import { checkName } from "../../directory/names.js";
import type { Mesh } from "../../log/feature.js";
import { logEnd } from "../../log/read.js";
import { changeLinksConfig, type LinkConfig, linksConfig } from "../config.js";
import { refuseInGuestHome } from "../guest-home.js";
import { trustsPushers } from "../guest-mail.js";
import { bind } from "../running/bind.js";
import { syncLinks } from "../running/sync.js";
import { keyFromPem, newKeyPem } from "../signing/keys.js";
import { Policy } from "../signing/policy.js";
import { secretOf } from "./admit.js";
import { addGuest, refuseUnfitLinks } from "./guests.js";
import { encodeToken, type Token } from "./token.js";

function linkToShare(mesh: Mesh, typed: string | undefined): LinkConfig {
  const links = linksConfig(mesh).links.filter(({ replicates }) => replicates);
  const link = links.find(({ name }) => typed === undefined || name === typed.toLowerCase());
  if (link) return link;
  throw usageError(
    links.length === 0
      ? "An invitation needs a git, NATS or email link. Add one first: mesh link add git <an empty private repository>"
      : `No link "${oneLine(typed ?? "", 40)}" can carry an invitation. These can: ${someOf(links.map(({ name }) => name))}.`,
  );
}

async function syncOrFail(mesh: Mesh, config: LinkConfig): Promise<void> {
  const [result] = await syncLinks(mesh, [config]);
  if (result?.error) throw stateError(`No token was made, as link ${config.name} did not sync: ${result.error}`);
}

/** A server's PEM file often holds its private key too. */
const certificatesIn = (pem: string | undefined) =>
  pem?.match(/-----BEGIN [A-Z\d ]*CERTIFICATE-----[^-]+-----END [A-Z\d ]*CERTIFICATE-----/g)?.join("\n");

export interface Invited {
  token: string;
  expires: number;
  guest: string | undefined;
  needsLogin: boolean;
}

/** Gives the token once the server has the roster that names it. */
export async function invite(mesh: Mesh, asked: { guest?: string; link?: string; lasts: number }): Promise<Invited> {
  refuseInGuestHome(mesh, "invite");
  const guest = asked.guest && checkName("project", asked.guest);
  const config = linkToShare(mesh, asked.link);
  await syncOrFail(mesh, config);
  const { kind, link, key } = bind(mesh, config);
  const policy = new Policy(mesh);
  if (policy.isRetired(key.text)) throw stateError("This machine is retired, so it can invite nobody.");
  if (!kind.invitation) throw usageError(`A ${kind.name} link cannot carry an invitation.`);
  if (guest) refuseUnfitLinks(mesh, kind);

  const { url, flags, needsLogin = link.password !== undefined } = kind.invitation(link, guest !== undefined);
  const term = { madeAt: mesh.now(), expires: mesh.now() + asked.lasts, after: logEnd(mesh) };
  const id = randomBytes(8).toString("hex");
  const grants: Token["grants"] = guest
    ? { to: "guest", project: guest, pem: newKeyPem() }
    : { to: "machine", id, secret: secretOf(key, id) };
  const token = encodeToken({
    ...{ mesh: mesh.name, host: hostName(mesh), by: key.text, expires: term.expires, grants },
    ...{ keys: policy.circle.listed, revoked: policy.circle.revoked },
    link: {
      ...{ kind: kind.name, url, ca: certificatesIn(link.ca), needsLogin },
      flags: { ...flags, name: config.name, "plain-text": config.plainText },
    },
  });
  mesh.store.write(() => {
    if (grants.to === "guest")
      addGuest(mesh, { key: keyFromPem(grants.pem).text, project: grants.project, kind: kind.name, ...term });
    else changeLinksConfig(mesh, ({ invitations = [] }) => ({ invitations: [...invitations, { id, ...term }] }));
  });
  await syncOrFail(mesh, config);
  if (guest && trustsPushers(config)) {
    mesh.note(
      "A guest could push under any name, so until it is retired, mail taken on --trust-pushers starts no run that can write.",
    );
  }
  return { token, expires: term.expires, guest, needsLogin };
}
