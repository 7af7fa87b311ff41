import { existsSync } from "node:fs";
import { hostname } from "node:os";
import * as v from "valibot";
import { usageError } from "../base/errors.js";
import { someOf } from "../base/text.js";
import { append } from "../log/append.js";
import type { Mesh } from "../log/feature.js";
import { isGuestNode } from "../log/guests.js";
import { newId } from "../log/ids.js";
import { getState, setState } from "../log/local-state.js";
import { withoutSecrets } from "../log/masking.js";
import { createMesh } from "../log/meshes.js";
import type { Setting } from "../store/config.js";
import { describeNode } from "./addresses.js";
import { NAME_LENGTH } from "./limits.js";
import { chooseMoved, nodesMovedTo, recordMove, rememberFolder } from "./moves.js";
import { isName, mayBeOf, nameKey, UNKNOWN_CLIENT } from "./names.js";
import { localNodesOfAllMeshes, type Node, nodeById, type Profile, profileOf } from "./nodes.js";
import { nodesAt, type Place, setPlace } from "./places.js";
import { liveSessions, moveSessions, WORKER } from "./sessions.js";

export const machineName = (): Setting<string> => ({
  key: "machine.name",
  about: "This machine's name in addresses such as api@laptop; empty means its host name. It applies at the next join",
  default: "",
  schema: v.pipe(
    v.string(),
    v.check((name) => name === "" || isName(name), 'must hold only letters, digits, ".", "_" and "-"'),
  ),
});

export const hostName = (mesh: Mesh): string =>
  mesh.config.get(machineName()) ||
  hostname()
    .replace(/\..*|^\W+|[^\w-]/g, "")
    .slice(0, NAME_LENGTH) ||
  "localhost";

export function announce(mesh: Mesh, kind: "join" | "contract" | "leave", id: string, given: Profile): Node {
  const profile = { ...given, role: withoutSecrets(mesh, "role", given.role) };
  const topics = profile.topics.length > 0 ? ` Topics: ${profile.topics.join(", ")}.` : "";
  const text = {
    join: `${profile.project} joined (${profile.agent}, ${profile.mode}). ${profile.role}${topics}`.trim(),
    contract: `${profile.project} now covers: ${profile.role}${topics}`,
    leave: `${profile.project} left.`,
  }[kind];
  append(mesh, { kind, author: { id, name: profile.project }, body: { text }, meta: { profile } });
  return nodeById(mesh, id) as Node;
}

export interface JoinRequest
  extends Pick<Profile, "project" | "agent">,
    Partial<Omit<Profile, "project" | "agent" | "host">> {
  place: Place;
  replace?: boolean;
  /** The node that `--as` names. */
  chosen?: string;
  /** Whether the client was asked for. If not, the node's sessions will tell. */
  isAgentStated?: boolean;
  /** The node that the calling session is bound to, if any. */
  boundTo?: Node;
}

/** The node that was moved here, if there is no doubt about it. */
function movedNode(mesh: Mesh, { place, project, agent }: JoinRequest): Node | undefined {
  const [only, other] = nodesMovedTo(mesh, place, project).filter((node) => mayBeOf(node, agent));
  return other ? undefined : only;
}

/** The node of this folder that `--replace` corrects. */
function nodeToReplace(mesh: Mesh, request: JoinRequest): Node | undefined {
  const { place, project, agent, boundTo, chosen } = request;
  if (boundTo?.mesh === mesh.name) return boundTo;
  const here = nodesAt(
    mesh.store,
    place,
    (node) => node.mesh === mesh.name && !node.hasLeft && node.folder === place.folder,
  );
  const [only] = [
    here,
    here.filter((node) => nameKey(node.project) === nameKey(project)),
    here.filter((node) => node.agent === agent),
  ].find((candidates) => candidates.length === 1) ?? [undefined];
  if (only) return only;
  if (here.length === 0) return (chosen ? undefined : movedNode(mesh, request)) ?? chooseMoved(mesh, chosen);
  throw usageError(
    `--replace could mean ${someOf(here.map(describeNode))}. Remove the wrong one with \`mesh leave --as <id>\`.`,
  );
}

/** The project that this home is, if it is a guest's. */
export const guestHere = (mesh: Mesh): Node | undefined =>
  localNodesOfAllMeshes(mesh.store).find((node) => node.mesh === mesh.name && isGuestNode(node.id));

/** All of a guest's homes share its profile, so a join there only says which folder is the project's. */
function moveGuest(mesh: Mesh, guest: Node, { place, project }: JoinRequest): Node {
  if (nameKey(project) !== nameKey(guest.project))
    throw usageError(`This home is the guest ${guest.project}, and can be no other project. Leave out --project.`);
  setPlace(mesh, guest.id, place);
  return nodeById(mesh, guest.id) as Node;
}

/** Joins a folder to a mesh, or brings back the node that it already has. */
export function joinMesh(mesh: Mesh, request: JoinRequest): { node: Node; before: Node | undefined } {
  const { place, project, agent, boundTo } = request;
  return mesh.store.write(() => {
    const guest = guestHere(mesh);
    if (guest) return { node: moveGuest(mesh, guest, request), before: guestHere(mesh) };
    createMesh(mesh.store, mesh.name);
    const isSame = (client: string) => (node: Node) =>
      node.mesh === mesh.name && nameKey(node.project) === nameKey(project) && node.agent === client;
    const [same] = nodesAt(mesh.store, place, isSame(agent)).concat(nodesAt(mesh.store, place, isSame(UNKNOWN_CLIENT)));
    const known =
      request.replace && (!same || same.hasLeft)
        ? (nodeToReplace(mesh, request) ?? same)
        : (same ?? movedNode(mesh, request));
    // In its own folder a session may join another mesh too, or after leaving begin a new node.
    const isAtHome = boundTo && place.owners.includes(boundTo.folder ?? "");
    const mayAdd = isAtHome && (boundTo.mesh !== mesh.name || (boundTo.hasLeft && (!known || known.hasLeft)));
    if (boundTo && known?.id !== boundTo.id && !mayAdd) {
      throw usageError(
        `This session is ${boundTo.project} and may not become another node. To correct its join, add --replace; ` +
          "to add a second node, run the join in a terminal.",
      );
    }
    const id = known?.id ?? `n-${newId(mesh.store, 10)}`;
    const profile: Profile = {
      project,
      agent,
      mode: request.mode ?? known?.mode ?? "full",
      role: request.role ?? known?.role ?? "",
      topics: request.topics ?? known?.topics ?? [],
      every: request.every ?? known?.every ?? null,
      host: hostName(mesh),
    };
    const hasMoved = known && (request.replace || !same) && !existsSync(known.folder ?? "");
    if (hasMoved) recordMove(mesh, known, place);
    if (!known || hasMoved) {
      setPlace(mesh, id, place);
      rememberFolder(mesh, id, place);
    }
    if (!known || request.isAgentStated) setState(mesh, `guessed-client:${id}`, Number(!request.isAgentStated));
    if (boundTo?.hasLeft) moveSessions(mesh, boundTo.id, id);
    const unchanged =
      known && !known.hasLeft && !hasMoved && JSON.stringify(profileOf(known)) === JSON.stringify(profile);
    return { node: unchanged ? known : announce(mesh, "join", id, profile), before: known };
  });
}

/** A node whose client was only guessed takes that of a session, unless one of its present client is open. */
export function learnClient(mesh: Mesh, id: string, client: string): void {
  const node = nodeById(mesh, id);
  if (!node || node.hasLeft || node.agent === client || client === WORKER) return;
  if (!getState(mesh, `guessed-client:${id}`) || liveSessions(mesh, id).some((open) => open.client === node.agent))
    return;
  // Where a folder has several nodes, their clients are what tells them apart.
  if (localNodesOfAllMeshes(mesh.store).some((other) => other.folder === node.folder && other.id !== id)) return;
  announce(mesh, "contract", id, { ...profileOf(node), agent: client });
}

export const setContract = (mesh: Mesh, node: Node, { role, topics }: Partial<Profile>): Node =>
  announce(mesh, "contract", node.id, { ...profileOf(node), role: role ?? node.role, topics: topics ?? node.topics });

/** Its sessions stay bound to it, so that leaving is no way to become another node. */
export const leaveMesh = (mesh: Mesh, node: Node): Node => announce(mesh, "leave", node.id, profileOf(node));
