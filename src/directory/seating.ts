import { existsSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { messageOf, usageError } from "../base/errors.js";
import { MINUTE } from "../base/time.js";
import { append } from "../log/append.js";
import type { Mesh } from "../log/feature.js";
import { newId } from "../log/ids.js";
import {
  type Agent,
  agentById,
  agentsOf,
  everyAgentOf,
  MAIN,
  recordedAgents,
  type Seat,
  siblingsOf,
} from "./agents.js";
import {
  hasWorktrees,
  isMissing,
  isRemoved,
  isStranded,
  linkedGitDirs,
  repositoryOf,
  rootOfLinked,
} from "./checkouts.js";
import { AGENT_REST_MINUTES } from "./limits.js";
import { directoryChanged } from "./memo.js";
import { nameFrom, nameKey } from "./names.js";
import { authorOf, joinedNodes, type Node, nodeById, profileOf } from "./nodes.js";
import { checkoutsOf, isInside, mainFolderOf, nodesAt, type Place, placeOf } from "./places.js";
import { lastSessionEnd, liveSessions, predecessorOf, type Session, setSessionAgent } from "./sessions.js";

// Which agent a checkout or a session is. Agents come and go with them, and nobody joins or leaves by hand.

/** It travels as an unchanged contract, which a machine that knows no agents takes for just that. */
export function announceAgent(mesh: Mesh, node: Node, { id, name, isGone }: Omit<Agent, "node" | "seat">): Agent {
  const text = `${node.project}/${name} ${isGone ? "is gone" : "is here"}.`;
  const meta = { profile: profileOf(node), agent: { id, name, gone: isGone } };
  append(mesh, { kind: "contract", author: authorOf(node), body: { text }, meta });
  return agentById(mesh, id) as Agent;
}

const isTaken = (mesh: Mesh, id: string, name: string) =>
  siblingsOf(mesh, id).some((other) => nameKey(other.name) === nameKey(name));

function freeName(mesh: Mesh, id: string, stem: string, from = 1): string {
  for (let number = from; ; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (!isTaken(mesh, id, name)) return name;
  }
}

export const renameAgent = (mesh: Mesh, node: Node, id: string, name: string): Agent =>
  mesh.store.write(() => {
    if (isTaken(mesh, id, name)) throw usageError(`${node.project}/${name} is another agent. Choose another name.`);
    return announceAgent(mesh, node, { id, name, isGone: agentById(mesh, id)?.isGone ?? false });
  });

const worktreeOf = ({ worktree }: Place) => worktree?.gitDir ?? "";
const stemOf = ({ worktree }: Place) => (worktree ? nameFrom(basename(worktree.root)) : MAIN);

/** Where the folder that joined is; undefined if it is gone. */
const homeOf = ({ folder }: Node): Place | undefined => (folder && existsSync(folder) ? placeOf(folder) : undefined);

/** The node's folder in the checkout that a place is in. */
function folderIn(mesh: Mesh, node: Node, { checkouts, folder }: Place): string {
  const main = mainFolderOf(mesh, node.id) ?? folder;
  const own = checkouts.find((checkout) => isInside(main, repositoryOf(checkout)));
  return own ? join(own.root, relative(repositoryOf(own), main)) : (checkouts[0]?.root ?? main);
}

/** The first agent, named after the checkout that joined. */
function firstAgent(mesh: Mesh, node: Node, home: Place): Agent {
  const current = () => {
    const isNamed =
      !home.worktree ||
      recordedAgents(mesh)
        .get(node.id)
        ?.some(({ id }) => id === node.id);
    const agent = agentById(mesh, node.id);
    return isNamed && !agent?.isGone ? agent : undefined;
  };
  const named = () => ({ id: node.id, name: freeName(mesh, node.id, stemOf(home)), isGone: false });
  return current() ?? mesh.store.write(() => current() ?? announceAgent(mesh, node, named()));
}

const inSeat = (mesh: Mesh, node: string, worktree: string, number: number) =>
  everyAgentOf(mesh, node).find(({ seat }) => seat?.worktree === worktree && seat.number === number);

export const seatAgent = (mesh: Mesh, id: string, { worktree, number, folder }: Seat): void =>
  mesh.store.write(() => {
    const sql = "REPLACE INTO seats (agent, worktree, number, folder) VALUES (?, ?, ?, ?)";
    mesh.store.run(sql, id, worktree, number, folder);
    directoryChanged(mesh.store);
  });

/** Whether an agent's name is only that of a folder from which its worktree has moved. */
function isNamedAfterOldFolder({ name, seat: old }: Agent, { folder, number }: Seat, { worktree }: Place): boolean {
  if (!old || !worktree || old.folder === folder) return false;
  const stem = nameFrom(basename(join(old.folder, relative(folder, worktree.root))));
  return name === (number === 1 ? stem : `${stem}-${number}`);
}

/** The agent in one seat of a checkout. It is made, or brought back, if need be. */
function agentIn(mesh: Mesh, node: Node, place: Place, number: number): Agent {
  const worktree = worktreeOf(place);
  const current = () => {
    const agent = inSeat(mesh, node.id, worktree, number);
    const hasMoved = place.worktree && agent?.seat && isMissing(agent.seat.folder);
    return agent?.isGone || (hasMoved && agent.seat?.folder !== folderIn(mesh, node, place)) ? undefined : agent;
  };
  const seated = current();
  if (seated) return seated;
  const home = homeOf(node);
  const first = home && firstAgent(mesh, node, home);
  if (first && number === 1 && worktreeOf(home) === worktree) return first;
  const take = () => {
    // One that went may still have the name.
    retireGone(mesh, node);
    const known = inSeat(mesh, node.id, worktree, number);
    const id = known?.id ?? `${node.id}_${newId(mesh.store, 6)}`;
    const seat: Seat = { worktree, number, folder: folderIn(mesh, node, place) };
    seatAgent(mesh, id, seat);
    const keepsName = known && !isTaken(mesh, id, known.name) && !isNamedAfterOldFolder(known, seat, place);
    if (keepsName && !known.isGone) return { ...known, seat };
    const name = keepsName ? known.name : freeName(mesh, id, stemOf(place), number);
    return announceAgent(mesh, node, { id, name, isGone: false });
  };
  return mesh.store.write(() => current() ?? take());
}

const belongsTo = (mesh: Mesh, node: Node, place: Place) =>
  nodesAt(mesh.store, place, (other) => other.mesh === mesh.name && !other.hasLeft).some(({ id }) => id === node.id);

/** The agent that a plain shell is: that of its checkout or, from outside the project, the first. */
export function agentAt(mesh: Mesh, node: Node, place: Place): Agent {
  if (!place.worktree && isInside(place.folder, node.folder ?? "")) return firstAgent(mesh, node, place);
  return belongsTo(mesh, node, place) ? agentIn(mesh, node, place, 1) : (agentById(mesh, node.id) as Agent);
}

/** Whether an agent works in the checkout that a place is in. */
export function worksAt(mesh: Mesh, node: Node, id: string, place: Place): boolean {
  const seat = agentById(mesh, id)?.seat;
  return seat ? seat.worktree === worktreeOf(place) : agentAt(mesh, node, place).id === id;
}

/**
 * Gives a session its agent: the one that it had, or that of the conversation which it replaces in the same client
 * process, or else the checkout's first that no other session has.
 */
export function seatSession(
  mesh: Mesh,
  node: Node,
  place: Place,
  session: Pick<Session, "id" | "agent" | "client"> & { process: number; isCleared: boolean },
): string {
  const choose = () => {
    const others = liveSessions(mesh, node.id).filter(({ id }) => id !== session.id);
    const before = session.agent ? undefined : predecessorOf(mesh, node.id, session);
    const isFree = (agent: string) => !others.some((other) => other.agent === agent && other.id !== before?.id);
    const had = session.agent ?? before?.agent;
    if (had && isFree(had) && worksAt(mesh, node, had, place))
      return agentIn(mesh, node, place, agentById(mesh, had)?.seat?.number ?? 1).id;
    for (let number = 1; ; number++) {
      const { id } = number === 1 ? agentAt(mesh, node, place) : agentIn(mesh, node, place, number);
      if (isFree(id)) return id;
    }
  };
  const agent = choose();
  setSessionAgent(mesh, session.id, agent, session.process);
  return agent;
}

function hasGone(mesh: Mesh, node: Node, { id, seat }: Agent): boolean {
  const main = mainFolderOf(mesh, node.id);
  if (!main || !node.folder) return false;
  // With the whole project out of sight, it was more likely moved, and its agents may follow.
  if (!seat) return id === node.id && isMissing(node.folder) && !isMissing(main);
  // Git does not learn of a plain `mv`, but the worktree still works where it is now.
  const isStillThere = () => checkoutsOf(seat.folder).some(({ gitDir }) => gitDir === seat.worktree);
  // One that moved with its repository only waits for `git worktree repair`.
  const awaitsRepair = () => !isMissing(seat.worktree) && !isMissing(seat.folder) && isStranded(seat.folder);
  if (seat.worktree && isRemoved(seat.worktree) && !isStillThere() && !awaitsRepair())
    return !isMissing(main) || !isMissing(node.folder);
  const ended = seat.number > 1 ? lastSessionEnd(mesh, node.id, id) : undefined;
  return ended !== undefined && mesh.now() - ended > AGENT_REST_MINUTES * MINUTE;
}

function retireGone(mesh: Mesh, node: Node): void {
  const gone = () => agentsOf(mesh, node.id).filter((agent) => hasGone(mesh, node, agent));
  if (node.hasLeft || gone().length === 0) return;
  mesh.store.write(() => {
    for (const agent of gone()) announceAgent(mesh, node, { ...agent, isGone: true });
  });
}

/** Ends this machine's agents whose worktree was removed, or whose extra session did not come back. */
export function retireGoneAgents(mesh: Mesh): void {
  for (const id of recordedAgents(mesh).keys()) {
    const node = nodeById(mesh, id);
    if (node?.folder) retireGone(mesh, node);
  }
}

/** Gives each checkout of a project's repository its agent, so that it has an address before anything runs there. */
export function meetCheckouts(mesh: Mesh, node: Node, from: Place | undefined = homeOf(node)): void {
  const main = from?.checkouts.length ? mainFolderOf(mesh, node.id) : undefined;
  const own = main && from?.checkouts.find((checkout) => isInside(main, repositoryOf(checkout)));
  if (!own) return;
  const linked = linkedGitDirs(own.common);
  if (linked.length === 0 && !recordedAgents(mesh).has(node.id)) return;
  const seats = new Map(
    agentsOf(mesh, node.id).flatMap(({ seat }) => (seat?.number === 1 ? [[seat.worktree, seat.folder]] : [])),
  );
  if ([...seats.keys()].some((gitDir) => gitDir && !linked.includes(gitDir))) retireGone(mesh, node);
  const hasMainCheckout = main !== node.folder && !seats.has("") && existsSync(`${repositoryOf(own)}/.git/index`);
  const hasMoved = (gitDir: string) => isMissing(seats.get(gitDir) ?? "");
  const roots = linked.flatMap((gitDir) =>
    seats.has(gitDir) && !hasMoved(gitDir) ? [] : (rootOfLinked(gitDir) ?? []),
  );
  for (const root of hasMainCheckout ? [repositoryOf(own), ...roots] : roots) {
    const folder = join(root, relative(repositoryOf(own), main));
    const place = existsSync(folder) ? placeOf(folder) : undefined;
    if (place?.mainFolder === main && belongsTo(mesh, node, place)) agentIn(mesh, node, place, 1);
  }
}

/** For a listing, which a sandbox that cannot write must still get. */
export function meetAllCheckouts(mesh: Mesh, nodes: readonly Node[] = joinedNodes(mesh)): void {
  try {
    const recorded = recordedAgents(mesh);
    for (const node of nodes) {
      // Most projects have one checkout, which this tells in two looks at the disk.
      if (recorded.has(node.id) || (node.folder && checkoutsOf(node.folder).some(hasWorktrees)))
        meetCheckouts(mesh, node);
    }
  } catch (error) {
    mesh.note(`A new worktree may be missing from this list. ${messageOf(error)}`);
  }
}
