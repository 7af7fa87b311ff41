import { oneLine, someOf } from "../../base/text.js";
import { SECOND } from "../../base/time.js";
import type { Node } from "../../directory/nodes.js";
import { liveSessions, WORKER } from "../../directory/sessions.js";
import { syncForGate } from "../../links/running/gate.js";
import type { Mesh } from "../../log/feature.js";
import { messageAt } from "../../log/read.js";
import { watchUntil } from "../../log/watch.js";
import { frameMail, inline } from "../../mail/frame.js";
import { fill, type Mail, unreadNews } from "../../mail/inbox.js";
import { PAGE_BYTES, PAGE_MESSAGES } from "../../mail/limits.js";
import { signer } from "../../mail/present.js";
import type { Scope } from "../../quorum/authority/holds.js";
import { readSource, type Source } from "../../quorum/gates/content.js";
import { type Decision, decide } from "../../quorum/gates/gate.js";
import { isStated, type Route } from "../../quorum/git/destination.js";
import { inBounds } from "../../work/workers/bounds.js";
import { contentFields } from "../content-fields.js";
import { duration, flag, optional, topics } from "../fields.js";
import { Listener } from "../listener.js";
import { isModel } from "../model-caller.js";
import { type Call, type MeshCall, operation } from "../operation.js";
import { Standby } from "../standby.js";

/** While it waits, the gate asks links that cannot push for news this often. */
const RESYNC_MS = 10 * SECOND;
const SHOWN_REASONS = 20;

/** A gate answers for every node of its folder, so it needs no choice among them, and `--as` dodges no hold. */
function whoseWork(call: Call): { mesh: Mesh; nodes: Node[]; viewer?: MeshCall } {
  const { caller } = call;
  const here = caller.nodesHere();
  const [first] = here;
  if (first && here.length > 1 && !caller.session && !caller.chosen && here.every(({ mesh }) => mesh === first.mesh)) {
    return { mesh: call.open(first.mesh), nodes: here };
  }
  // Git runs the push hook at the top of the repository, and its nodes may all be in folders below that.
  if (!first && call.origin.mesh !== undefined && !caller.session && !caller.chosen) {
    return { mesh: call.open(caller.operatorMesh()), nodes: [] };
  }
  const viewer = call.identify("viewer");
  const { mesh, node } = viewer;
  return {
    viewer,
    mesh,
    nodes: [...(node ? [node] : []), ...here.filter((other) => other.mesh === mesh.name && other.id !== node?.id)],
  };
}

/** A block is an answer, so it ends a wait as an approval does. */
const isFinal = ({ obstacles }: Decision) =>
  obstacles.length === 0 || obstacles.some(({ cause }) => cause === "blocked");

/** The gate must answer from a read-only home too. Verdicts then stay unread, and nobody learns of a wait. */
function unlessReadOnly(record: () => void): void {
  try {
    record();
  } catch {}
}

interface Inquiry {
  mesh: Mesh;
  read(): Source;
  scope: Scope;
  standby: Standby | undefined;
}

/** The decision once it is final, or at `end`. The caller discards the source. */
async function decideBy(end: number, { mesh, read, scope, standby }: Inquiry, signal: AbortSignal | undefined) {
  for (;;) {
    const unsynced = await syncForGate(mesh);
    // Read after the sync and after any wait, so that the answer is about the content as it is now.
    const source = read();
    try {
      const look = () => decide(mesh, source, scope);
      const decision = look();
      for (const why of unsynced) {
        decision.obstacles.push({ cause: "unsynced", text: `a block or hold may be missing: ${oneLine(why, 400)}` });
      }
      const left = end - Date.now();
      const requests = decision.reviews.map(({ request }) => request);
      const isStuck = () => standby?.stopIfDeadlocked(requests);
      if (left <= 0 || isFinal(decision) || signal?.aborted || isStuck()) return { source, decision };
      unlessReadOnly(() => standby?.record(requests));
      const isDecided = () => (unsynced.length === 0 && isFinal(look())) || isStuck();
      await watchUntil(mesh, isDecided, Math.min(left, RESYNC_MS), signal);
    } catch (error) {
      source.discard?.();
      throw error;
    }
    source.discard?.();
  }
}

/** The viewer's unread verdicts that these reasons quote whole. */
function quotedVerdicts({ mesh, me }: MeshCall, { obstacles }: Decision): number[] {
  const lines = obstacles.slice(0, SHOWN_REASONS).filter(({ cause }) => cause === "blocked");
  return unreadNews(mesh, me.id, PAGE_MESSAGES, { kinds: ["block"] }).flatMap(({ message }) => {
    const { id, body } = messageAt(mesh, message);
    const quoted = body && inline(body.text, Number.POSITIVE_INFINITY);
    return quoted && lines.some(({ text }) => text.includes(id) && text.includes(quoted)) ? message : [];
  });
}

/** Whether the answer goes before the agent whose mail the verdicts are: not to a program, a push hook or a person. */
function isReadByAgent(call: MeshCall, route: Route): boolean {
  const { mesh, node, session, channel } = call;
  if (!channel.bounded || isStated(route) || route.branch?.startsWith("refs/")) return false;
  if (session) return true;
  return (
    node !== undefined && isModel(call, node) && liveSessions(mesh, node.id).every(({ client }) => client === WORKER)
  );
}

/** The approvals of this content that the viewer has not been shown. Their notes belong with the gate's answer. */
function newApprovals({ mesh, me }: MeshCall, { reviews }: Decision): Mail[] {
  const counted = new Set(reviews.flatMap(({ approvals }) => approvals.map(({ n }) => n)));
  const unread = counted.size > 0 ? unreadNews(mesh, me.id, PAGE_MESSAGES, { kinds: ["approval"] }) : [];
  const unshown = unread.filter(({ message, offers }) => offers === 0 && counted.has(message));
  return fill(mesh, me.id, unshown, { messages: SHOWN_REASONS, bytes: PAGE_BYTES / 4 });
}

export const gate = operation({
  name: "gate",
  group: "Quorum",
  summary:
    "Exit 0 only if exactly this content, and all that pushing it would add, is approved and no hold applies; else 6, with the reasons",
  details:
    "With no content named, it is about the commit HEAD. It first syncs the links that replicate, and stays closed if that fails.",
  examples: [
    "mesh gate --path draft.md && ./publish draft.md",
    "mesh gate --wait 10m && git push",
    "mesh gate --working && git add -A && git commit",
  ],
  access: "anyone",
  looksOnly: true,
  input: {
    ...contentFields(),
    topics: topics("More topics to check for holds, beside the review's and the node's"),
    wait: optional(duration("Wait this long for it to open; a block ends the wait")),
  },
  async run({ topics, wait = 0, ...selection }, call) {
    const { mesh, nodes, viewer } = whoseWork(call);
    if (selection.path) inBounds(call.origin, selection.path);
    const isAssumed = !selection.path && !selection.commit && !selection.working;
    if (isAssumed) selection.commit = "HEAD";
    const listener = wait > 0 ? new Listener(call) : undefined;
    // The push hook always names the branch.
    if (selection.branch && call.origin.via === "cli") {
      (await import("../../quorum/push-hook/health.js")).learnPushHook(mesh, call.origin);
    }
    const scope = { topics, nodes: nodes.map(({ id }) => id) };
    const end = Date.now() + (listener?.waitFor(wait) ?? 0);
    const read = () => readSource(call.origin, selection, nodes);
    const standby = viewer && listener && new Standby(viewer, end);
    const { source, decision } = await decideBy(end, { mesh, read, scope, standby }, call.channel.signal).finally(() =>
      standby?.end(),
    );
    try {
      if (listener && Date.now() >= end && !isFinal(decision)) call.note("Timed out: the gate is still closed.");
      const isRead = viewer !== undefined && isReadByAgent(viewer, selection);
      const approvals = isRead ? newApprovals(viewer, decision) : [];
      if (viewer && (isRead || listener)) {
        const told = [...quotedVerdicts(viewer, decision), ...approvals.map(({ message }) => message.n)];
        unlessReadOnly(() => (listener ?? new Listener(call)).prints(viewer, told, "printed"));
      }
      // Looking takes two more runs of git, so it is kept for a caller who may have meant the uncommitted work.
      const mayBeMeant = isAssumed || decision.obstacles.some(({ cause }) => cause === "unreviewed");
      const leftOut = mayBeMeant && source.leftOut?.();
      if (leftOut) call.note(leftOut);
      const { obstacles, reviews } = decision;
      return {
        open: obstacles.length === 0,
        name: source.name,
        digest: source.digest,
        reasons: obstacles,
        reviews: reviews.map(({ request }) => request.id),
        approved_by: [
          ...new Set(reviews.flatMap(({ approvals }) => approvals.map((approval) => signer(mesh, approval)))),
        ],
        ...(approvals.length > 0 && { approvals: approvals.map(({ view }) => view) }),
      };
    } finally {
      source.discard?.();
    }
  },
  render: ({ open, name, reasons, approved_by, approvals }) =>
    [
      open
        ? `Gate open for ${oneLine(name)}: approved by ${someOf(approved_by)}.`
        : `Gate closed for ${oneLine(name)}:`,
      ...reasons.slice(0, SHOWN_REASONS).map(({ text }) => `- ${text}`),
      ...(reasons.length > SHOWN_REASONS ? [`${reasons.length - SHOWN_REASONS} more: add --json.`] : []),
      ...(approvals ? [frameMail(approvals)] : []),
    ].join("\n"),
  failure: ({ open }) => (open ? undefined : "stopped"),
});

export const gateInstall = operation({
  name: "gate install",
  group: "Quorum",
  summary: "Add a git pre-push hook that runs the gate on each pushed tip",
  details: "Existing hooks still run, also those of Husky and pre-commit. `mesh doctor` notices if it is displaced.",
  examples: ["mesh gate install", "mesh gate install --remove"],
  access: "operator",
  input: { remove: flag("Take it out again") },
  async run({ remove }, { mesh, origin }) {
    const { setPushHook } = await import("../../quorum/push-hook/install.js");
    return { hook: setPushHook(mesh, origin, !remove), installed: !remove };
  },
  render: ({ hook, installed }) =>
    `${installed ? "Pushes now pass through the gate" : "The gate is not in"}: ${oneLine(hook, 1_000)}`,
});
