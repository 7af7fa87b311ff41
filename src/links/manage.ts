/** Adding and removing links. */

import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, stateError, usageError } from "../base/errors.js";
import { findSecrets } from "../base/secrets.js";
import { didYouMean } from "../base/suggest.js";
import { oneLine } from "../base/text.js";
import type { Mesh } from "../log/feature.js";
import { logEnd } from "../log/read.js";
import { LOG_BELL, ping } from "../store/bells.js";
import type { Binding } from "./binding.js";
import { changeLinksConfig, folderOf, LINK_NAME, type LinkConfig, linksConfig } from "./config.js";
import { keptFrom } from "./environment.js";
import { isGuestHome } from "./guest-home.js";
import { refuseBesideGuests } from "./invitations/guests.js";
import { commonFlags } from "./kinds.js";
import type { Flags, LinkKind } from "./link.js";
import { introduce } from "./machines/introduce.js";
import { dropActivity } from "./outgoing/activity.js";
import { resetOutbox } from "./outgoing/outbox.js";
import { bind } from "./running/bind.js";
import { canary, Line } from "./running/round.js";
import { takeTurn } from "./running/sync.js";
import { clearState, setStatus } from "./state.js";

export async function configure(
  mesh: Mesh,
  kind: LinkKind,
  url: string,
  flags: Flags,
  cwd: string,
): Promise<LinkConfig> {
  const stray = Object.keys(flags).find((flag) => !(flag in kind.flags || flag in commonFlags));
  if (stray) throw usageError(`A ${kind.name} link takes no --${stray}.`);
  const typed = [url, ...Object.values(flags)].join(" ");
  if (/:\/\/[^\s/]*:[^\s/]*@/.test(typed) || findSecrets(typed).length > 0) {
    throw usageError(
      "Keep the password out of the URL, where others can see it. Put it in a file, and add --password-file <path>.",
    );
  }
  const name = String(flags.name ?? kind.name).toLowerCase();
  if (!LINK_NAME.test(name)) throw usageError("--name takes up to 32 letters, digits and dashes.");
  const path = (flag: string) => (flags[flag] === undefined ? undefined : resolve(cwd, String(flags[flag])));
  let settings: unknown;
  try {
    settings = kind.configure(url, flags, cwd);
  } catch (error) {
    throw usageError(messageOf(error));
  }
  refuseBesideGuests(mesh, kind, settings);
  return {
    name,
    kind: kind.name,
    replicates: kind.replicates,
    url,
    settings,
    since: 0,
    passwordFile: path("password-file"),
    caFile: path("ca"),
    plainText: flags["plain-text"] === true,
    env: keptFrom(mesh.env),
  };
}

function wipe(mesh: Mesh, name: string): void {
  mesh.store.write(() => {
    clearState(mesh, name);
    dropActivity(mesh, name);
  });
  rmSync(folderOf(mesh, name), { recursive: true, force: true, maxRetries: 3 });
}

/** Makes a round trip over a link that is not saved yet. */
export async function testLink(mesh: Mesh, config: LinkConfig): Promise<void> {
  // A sync of a link that had this name, and was just removed, may still be at work in its folder.
  const release = await takeTurn(mesh, config.name);
  await roundTrip(mesh, config).finally(release);
}

async function roundTrip(mesh: Mesh, config: LinkConfig): Promise<void> {
  wipe(mesh, config.name);
  const binding = bind(mesh, config);
  const line = new Line(binding);
  try {
    await line.use((connection) => canary(binding, connection));
  } catch (error) {
    wipe(mesh, config.name);
    throw stateError(`The link does not work, and was not added: ${oneLine(binding.redact(messageOf(error)), 600)}`);
  } finally {
    await line.close();
  }
}

export function saveLink(mesh: Mesh, config: LinkConfig, history: boolean): Binding {
  const { name } = config;
  const binding = bind(mesh, config);
  const { kind } = binding;
  mesh.store.write(() => {
    resetOutbox(mesh, name);
    setStatus(mesh, name, { scanned: history || kind.replicates ? 0 : logEnd(mesh), journals: kind.journals });
    const since = kind.replicates && !isGuestHome(mesh) ? introduce(binding, history) : mesh.now();
    config.since = history ? 0 : since;
  });
  changeLinksConfig(mesh, ({ links }) => ({ links: [...links.filter((link) => link.name !== name), config] }));
  ping(mesh.store, LOG_BELL);
  return binding;
}

/** Tests the link, and saves it only if it works. */
export async function addLink(mesh: Mesh, kind: LinkKind, url: string, flags: Flags, cwd: string) {
  const config = await configure(mesh, kind, url, flags, cwd);
  const { name } = config;
  if (linksConfig(mesh).links.some((link) => link.name === name)) {
    throw usageError(
      `Mesh ${mesh.name} has a link named ${name}. Add --name <other>, or run: mesh link remove ${name}`,
    );
  }
  await testLink(mesh, config);
  const { link, key } = saveLink(mesh, config, flags.history === true);
  return { config, discloses: kind.discloses(link), key: key.text };
}

export function removeLink(mesh: Mesh, typed: string): LinkConfig {
  const { links } = linksConfig(mesh);
  const names = links.map(({ name }) => name);
  const link = links[names.indexOf(typed.toLowerCase())];
  if (!link) {
    const hint = didYouMean(typed, names);
    throw usageError(`Mesh ${mesh.name} has no link "${oneLine(typed, 40)}".${hint} \`mesh link list\` shows them.`);
  }
  changeLinksConfig(mesh, (config) => ({ links: config.links.filter(({ name }) => name !== link.name) }));
  ping(mesh.store, LOG_BELL);
  wipe(mesh, link.name);
  return link;
}
