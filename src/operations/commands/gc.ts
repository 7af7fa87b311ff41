import { oneLine, plural } from "../../base/text.js";
import { collectDeadSessions } from "../../clients/dead-sessions.js";
import { localNodeIds } from "../../directory/places.js";
import { removeDeadReceivers } from "../../directory/receivers.js";
import { retireGoneAgents } from "../../directory/seating.js";
import { dropOldSessions } from "../../directory/sessions.js";
import { removeStaleCopies } from "../../log/attachment-copies.js";
import { catchUp } from "../../log/deadlines.js";
import { meshNames } from "../../log/meshes.js";
import { OPERATOR } from "../../log/message.js";
import { lessees, releaseDeadMonitors } from "../../mail/offers.js";
import { settleBells } from "../../mail/ringing.js";
import { readersOf } from "../../mail/sharing.js";
import { removeMergedWorktrees, type Tidied } from "../../work/spawning/removal.js";
import { operation } from "../operation.js";

export const gc = operation({
  name: "gc",
  group: "Core",
  summary: "End expired deliveries, dead sessions and dead receivers, and remove merged worktrees of spawned agents",
  examples: ["mesh gc"],
  access: "anyone",
  input: {},
  async run(_input, { runtime, open }) {
    const store = runtime.existingStore();
    const worktrees: Tidied[] = [];
    const capped = { attachments: 0, turns: 0 };
    let expired = 0;
    let dead_sessions = 0;
    for (const mesh of (store ? meshNames(store) : []).map(open)) {
      expired += catchUp(mesh);
      dead_sessions += collectDeadSessions(mesh);
      retireGoneAgents(mesh);
      worktrees.push(...removeMergedWorktrees(mesh));
      mesh.store.write(() => dropOldSessions(mesh));
      for (const recipient of lessees(mesh)) releaseDeadMonitors(mesh, recipient);
      const { attachments, turns } = await (await import("../../memory/space.js")).applyCaps(mesh);
      capped.attachments += attachments;
      capped.turns += turns;
      removeStaleCopies(mesh);
      settleBells(mesh, ...localNodeIds(mesh).flatMap((node) => readersOf(mesh, node)), OPERATOR);
    }
    return {
      expired,
      dead_sessions,
      dead_receivers: removeDeadReceivers(runtime.home),
      worktrees: worktrees.length > 0 ? worktrees : undefined,
      capped: capped.attachments + capped.turns > 0 ? capped : undefined,
    };
  },
  render: ({ expired, dead_sessions, dead_receivers, worktrees = [], capped }) =>
    [
      `Ended ${plural(expired, "passed deadline")}, ${plural(dead_sessions, "dead session")} and ${plural(dead_receivers, "dead receiver")}.`,
      ...(capped
        ? [
            `Removed ${plural(capped.attachments, "attachment")} and ${plural(capped.turns, "conversation turn")}, as keep.* says.`,
          ]
        : []),
      ...worktrees.map(({ address, kept }) =>
        kept ? `Kept the worktree of ${address}: ${oneLine(kept, 500)}.` : `Removed the worktree of ${address}.`,
      ),
    ].join("\n"),
});
