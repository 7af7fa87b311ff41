import { existsSync, readFileSync, statSync } from "node:fs";
import { stateError, usageError } from "../../base/errors.js";
import { oneLine } from "../../base/text.js";
import { clientNamed } from "../../clients/known.js";
import { everyAgentOf } from "../../directory/agents.js";
import { checkName, nameKey } from "../../directory/names.js";
import type { Node } from "../../directory/nodes.js";
import { announceAgent } from "../../directory/seating.js";
import type { Mesh } from "../../log/feature.js";
import { newId } from "../../log/ids.js";
import type { Author } from "../../log/message.js";
import { alreadySent } from "../../mail/post.js";
import { findEarlier } from "../tasks/after.js";
import { type Assignment, dispatchTask, type Order } from "../tasks/assign.js";
import { obstacleInAnyFolder } from "../workers/availability.js";
import { type Spawning, spawnedBy, type Worker, workerOf } from "../workers/config.js";
import { hasPlace } from "../workers/queue.js";
import { lastRun } from "../workers/runs.js";
import { branchFor, isSpawnName, recordSpawn } from "./spawns.js";

export interface SpawnOrder extends Omit<Order, "candidates" | "queue" | "after"> {
  /** As typed. */
  after?: string[];
  name?: string;
  client?: string;
  tmux?: boolean;
}

const suggestedClient = ({ agent }: Node) => clientNamed(agent)?.name ?? "<client>";

function allowance(mesh: Mesh, node: Node, { client }: SpawnOrder): { worker: Worker; spawn: Spawning } {
  if (!node.folder)
    throw usageError(`${node.project} is on ${node.host}, and agents are spawned only on this machine.`);
  const worker = workerOf(mesh, node.id);
  const spawn = worker && worker.type !== "tmux" ? worker.spawn : undefined;
  const allowed = spawn?.clients.map(({ name }) => name) ?? (worker?.type === "client" ? [worker.client] : []);
  if (worker && spawn && (!client || allowed.includes(client))) return { worker, spawn };
  const clients = [...new Set([...allowed, ...(client ? [client] : [])])].join() || suggestedClient(node);
  throw usageError(
    `The operator has not allowed ${spawn ? client : "agents"} to be spawned in ${node.project}. Ask the user to run: ` +
      `mesh worker set ${node.project} --client ${clients} --write --spawn ${spawn?.most ?? 3}`,
  );
}

function requireWindows(node: Node, worker: Worker, { tmux, most }: Spawning): void {
  if (tmux && worker.type === "client" && worker.write) return;
  const client = worker.type === "client" ? worker.client : suggestedClient(node);
  throw usageError(
    `--tmux needs tmux, and a client that may write. Leave it out, or ask the user to run${tmux ? "" : ", with tmux installed"}: ` +
      `mesh worker set ${node.project} --client ${client} --write --spawn ${most}`,
  );
}

/** Git is not run, because this may be `mesh up` answering a sandbox. */
function hasBranch({ common }: Spawning, name: string): boolean {
  const [ref, packed] = [`refs/heads/${branchFor(name)}`, `${common}/packed-refs`];
  const isPacked = statSync(packed, { throwIfNoEntry: false })?.isFile() && readFileSync(packed).includes(` ${ref}\n`);
  return isPacked || existsSync(`${common}/${ref}`);
}

function requireFreeName(mesh: Mesh, node: Node, spawn: Spawning, name: string): void {
  if (!isSpawnName(name)) throw usageError(`Git allows no branch ${branchFor(name)}. Choose another --name.`);
  const names = [
    ...everyAgentOf(mesh, node.id).flatMap((agent) => (agent.isGone ? [] : agent.name)),
    ...spawnedBy(mesh, node.id).map(({ worktree }) => worktree.name),
  ];
  if (names.some((taken) => nameKey(taken) === nameKey(name)))
    throw usageError(`${node.project}/${name} is another agent. Send it the task, or choose another --name.`);
  if (hasBranch(spawn, name)) throw usageError(`The branch ${oneLine(branchFor(name))} exists. Choose another --name.`);
}

/** Stores a new agent and its task, together. Its runner makes the worktree, since the caller may be in a sandbox. */
export const spawnAgent = (mesh: Mesh, author: Author, node: Node, order: SpawnOrder): Assignment =>
  mesh.store.write(() => {
    if (alreadySent(mesh, order.id, author)) return dispatchTask(mesh, author, { ...order, candidates: [] });
    const { worker, spawn } = allowance(mesh, node, order);
    if (order.tmux) requireWindows(node, worker, spawn);
    const obstacle = obstacleInAnyFolder(mesh, worker);
    if (obstacle) throw stateError(`Nothing was spawned in ${node.project}: ${obstacle.why}.`);
    // If such an agent waited for a place, it might wait for its own.
    const isRunning = spawnedBy(mesh, node.id).some(
      (spawned) => spawned.node === author.id && lastRun(mesh, author.id)?.outcome === "running",
    );
    if (isRunning && !hasPlace(mesh, node.id))
      throw stateError(`${node.project} may have ${spawn.most} spawned at once, and has. Do this part yourself.`);
    const suffix = newId(mesh.store, 6);
    const name = order.name === undefined ? `task-${suffix}` : checkName("agent", order.name);
    requireFreeName(mesh, node, spawn, name);
    const agent = `${node.id}_${suffix}`;
    const client = order.client ?? spawn.clients[0]?.name ?? null;
    recordSpawn(mesh, { agent, name, client, inWindow: order.tmux ? 1 : 0 });
    announceAgent(mesh, node, { id: agent, name, isGone: false });
    const after = findEarlier(mesh, order.after ?? [], author.id);
    return dispatchTask(mesh, author, { ...order, after, candidates: [agent], queue: true });
  });
