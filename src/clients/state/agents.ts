import { statSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { formatDuration } from "../../base/time.js";
import { agentById, everyAgentOf } from "../../directory/agents.js";
import { lastCommandOf } from "../../directory/last-command.js";
import { withOneCheck } from "../../directory/memo.js";
import { nodeById } from "../../directory/nodes.js";
import { agentsMeant, reachOfAddressee } from "../../directory/reach.js";
import { type ListedAgent, listAgents } from "../../directory/roster.js";
import { lastSessionEnds, WORKER } from "../../directory/sessions.js";
import { describeFault, gather } from "../../log/contain.js";
import type { Mesh } from "../../log/feature.js";
import { ping, recipientKey } from "../../store/bells.js";
import { isLocked } from "../../store/locks.js";
import { dialogPath } from "../../work/spawning/spawns.js";
import { folderInUse, obstacleTo } from "../../work/workers/availability.js";
import { everyWorker, isInWindow, type Worker } from "../../work/workers/config.js";
import { lockPath } from "../../work/workers/start.js";
import { SessionFiles } from "../hooks/session-files.js";
import { WITNESS_WAIT_MS } from "../limits.js";
import type { Activity } from "./activity.js";
import { type SessionActivity, surveySessions } from "./sessions.js";

export type AgentActivity = Activity &
  Partial<SessionActivity> & {
    agent: ListedAgent;
    /** What its worker runs: a client, or the type of worker where it is none. */
    runs?: string;
  };

/** Of an agent's several sessions and runs, the one that comes first here speaks for it. */
const ORDER: Activity["state"][] = ["blocked", "working", "idle", "unknown", "offline"];

function workerActivity(mesh: Mesh, { sessions }: ListedAgent, worker: Worker, since: number): Activity {
  if (worker.type === "tmux") return { state: "unknown", since, why: "it runs in tmux, without hooks" };
  if (isInWindow(worker) && isLocked(lockPath(mesh, worker.node))) {
    const dialog = statSync(dialogPath(worker.worktree), { throwIfNoEntry: false });
    if (dialog) return { state: "blocked", since: dialog.mtimeMs, waitingFor: "start-up dialog" };
    // Its session, once there is one, says more.
    return { state: "unknown", since, why: "no hook has run in its tmux window" };
  }
  const run = sessions.findLast(({ client }) => client === WORKER);
  const isRunning = run && isLocked(lockPath(mesh, worker.node));
  if (run && isRunning) return { state: "working", since: run.startedAt };
  if (run && isRunning === undefined) return { state: "unknown", since, why: "its worker cannot be checked" };
  if (folderInUse(mesh, worker)) return { state: "unknown", since, why: "no hooks; it ran a command lately" };
  return { state: obstacleTo(mesh, worker) ? "offline" : "idle", since };
}

/** What each of these agents is doing now. */
export function surveyAgents(mesh: Mesh, agents: readonly ListedAgent[] = listAgents(mesh)): AgentActivity[] {
  const own = agents.flatMap(({ sessions }) => sessions.filter(({ client }) => client !== WORKER));
  const bySession = new Map(surveySessions(mesh.store.home, own).map((activity) => [activity.session.id, activity]));
  let workersFault: string | undefined;
  const readable = gather(mesh, [mesh], everyWorker, (fault) => {
    workersFault = fault;
    return [];
  });
  const workers = new Map(readable.map((worker) => [worker.node, worker]));
  let ends: ReturnType<typeof lastSessionEnds> | undefined;

  function withoutSession({ id, node }: ListedAgent): Activity {
    if (!node.folder) return { state: "unknown", since: node.updatedAt, why: "it is on another machine" };
    if (workersFault) return { state: "unknown", since: node.seenAt ?? node.updatedAt, why: workersFault };
    ends ??= lastSessionEnds(mesh);
    const ended = ends.get(id);
    const ran = lastCommandOf(mesh, id, ended);
    if (ran) return { state: "unknown", since: ran, why: "no hooks; that was its last command" };
    // Hooks are set up for a client and not a folder, so one of a project's agents having them speaks for the rest.
    if (everyAgentOf(mesh, node.id).some((sibling) => ends?.has(sibling.id)))
      return { state: "offline", since: ended || node.updatedAt };
    return { state: "unknown", since: node.seenAt ?? node.updatedAt, why: "no hook has run for it" };
  }

  function activityOf(agent: ListedAgent): AgentActivity {
    const found: (Activity | SessionActivity)[] = agent.sessions.flatMap(({ id }) => bySession.get(id) ?? []);
    const worker = workers.get(agent.id);
    if (worker) found.push(workerActivity(mesh, agent, worker, agent.node.seenAt ?? agent.node.updatedAt));
    const [first] = found.sort((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state) || b.since - a.since);
    const runs = worker?.type === "client" ? worker.client : worker?.type === "tmux" ? undefined : worker?.type;
    return { ...(first ?? withoutSession(agent)), agent, runs };
  }
  return withOneCheck(() => agents.map(activityOf));
}

/**
 * Like `surveyAgents`, but where a waiter is the only sign that a client runs, it is first made to check. Left alone,
 * it would outlive the client by a few seconds.
 */
export async function surveyAgentsAfresh(mesh: Mesh, agents = listAgents(mesh)): Promise<AgentActivity[]> {
  const askedAt = Date.now();
  const survey = surveyAgents(mesh, agents);
  let silent = survey.filter(({ witness }) => witness);
  if (silent.length === 0) return survey;
  try {
    for (const { agent } of silent) ping(mesh.store, recipientKey(mesh.name, agent.id));
  } catch {
    // A read-only sandbox cannot ask.
    return survey;
  }
  const isSilent = ({ session, witness }: AgentActivity) =>
    session && witness && (new SessionFiles(mesh.store.home, session.id).raisedAt(witness) ?? askedAt) < askedAt;
  while (silent.length > 0 && Date.now() < askedAt + WITNESS_WAIT_MS) {
    await pause(5);
    silent = silent.filter(isSilent);
  }
  return surveyAgents(mesh);
}

function describeOutlook(mesh: Mesh, recipient: string, sender: string, alone: boolean): string | undefined {
  const node = nodeById(mesh, recipient);
  if (node && (alone || recipient !== node.id) && agentById(mesh, recipient)?.isGone)
    return `gone, so any other agent of ${node.project} may answer`;
  if (!node?.folder) return undefined;
  const isMeant = agentsMeant(mesh, recipient, sender, alone);
  const all = surveyAgents(
    mesh,
    listAgents(mesh, [node]).filter(({ id }) => isMeant(id)),
  );
  const readiest = (["idle", "working", "blocked"] as const).flatMap((state) =>
    all.filter((one) => one.state === state),
  );
  const [first] = readiest;
  if (first?.state === "working") return "working, will see it at the end of its turn";
  if (first?.waitingFor) return `blocked on a ${first.waitingFor}, for ${formatDuration(Date.now() - first.since)} now`;
  return !first && reachOfAddressee(mesh, node, recipient, sender, alone).isAbout
    ? "active, and will see it when it next checks its mail"
    : undefined;
}

/**
 * What keeps a recipient from seeing mail at once, to follow "it is"; undefined if nothing is known to. The mail has been
 * sent by now, so a fault here is only noted.
 */
export function outlookOf(mesh: Mesh, recipient: string, sender = "", alone = false): string | undefined {
  try {
    return describeOutlook(mesh, recipient, sender, alone);
  } catch (error) {
    mesh.note(`What the recipient is doing could not be checked. ${describeFault(mesh, error)}`);
    return undefined;
  }
}
