import { formatBytes } from "../base/text.js";
import { isLocal } from "../directory/places.js";
import { waitingToLeave } from "../links/outgoing/outbox.js";
import { removeStaleCopies } from "../log/attachment-copies.js";
import { attachmentsIn, dropAttachment, storedAttachments } from "../log/attachments.js";
import { attachmentsCap, beyond, conversationsCap, isCapped } from "../log/caps.js";
import type { Mesh } from "../log/feature.js";
import { OPERATOR } from "../log/message.js";
import { logEnd, messageAt, repliesIn } from "../log/read.js";
import { deliveriesOf } from "../mail/deliveries.js";
import { eraseTurns } from "./conversations/forget.js";
import { storedTurns } from "./conversations/lookup.js";
import { finishErasures } from "./erasure.js";

// The two things that can grow large, and the operator's caps on them. Messages themselves are kept for good.

const NOTABLE_BYTES = 2 ** 20;

/** What another machine has read is not known here. It has its own copy. */
const isAwaited = (mesh: Mesh, message: number) =>
  deliveriesOf(mesh, message).some(
    ({ state, open, recipient }) =>
      open ||
      state === "quarantined" ||
      (["queued", "offered"].includes(state) && (recipient === OPERATOR || isLocal(mesh, recipient))),
  );

/** A message's place, and those of the later ones that repeat its files, as when a task moves. */
function withRepeats(mesh: Mesh, n: number): number[] {
  const { id, author } = messageAt(mesh, n);
  const repeats = repliesIn(mesh, id).filter((one) => one.author === author && attachmentsIn(one.body).length > 0);
  return [n, ...repeats.map((one) => one.n)];
}

function capAttachments(mesh: Mesh): number {
  const cap = mesh.config.get(attachmentsCap());
  if (!isCapped(cap)) return 0;
  const old = beyond(cap, mesh.now(), storedAttachments(mesh));
  if (old.length === 0) return 0;
  const [end, unsent] = [logEnd(mesh), new Set(waitingToLeave(mesh))];
  const isNeeded = (message: number) =>
    withRepeats(mesh, message).some((n) => n > end || unsent.has(n) || isAwaited(mesh, n));
  let dropped = 0;
  for (const { sha256 } of old) if (mesh.store.write(() => dropAttachment(mesh, sha256, isNeeded))) dropped++;
  if (dropped > 0) removeStaleCopies(mesh);
  return dropped;
}

async function capConversations(mesh: Mesh): Promise<number> {
  const cap = mesh.config.get(conversationsCap());
  const old = isCapped(cap) ? beyond(cap, mesh.now(), storedTurns(mesh)).map(({ n }) => n) : [];
  if (old.length === 0) return 0;
  const erased = await eraseTurns(mesh, old);
  await finishErasures(mesh);
  return erased;
}

/** Gives how many of each were removed. */
export const applyCaps = async (mesh: Mesh) => ({
  attachments: capAttachments(mesh),
  turns: await capConversations(mesh),
});

export function spaceLines(mesh: Mesh): string[] {
  const uses = [
    [attachmentsCap(), storedAttachments(mesh)],
    [conversationsCap(), storedTurns(mesh)],
  ] as const;
  const used = uses.flatMap(([setting, items]) => {
    const bytes = formatBytes(items.reduce((sum, item) => sum + item.bytes, 0));
    const what = setting.key.replace("keep.", "");
    return items.length > 0 ? `Space used by ${what}: ${bytes} (${setting.key}: ${mesh.config.text(setting)})` : [];
  });
  // The file never shrinks, so its size alone would hide what a cap has freed.
  const free = mesh.store.one<{ bytes: number }>(
    "SELECT freelist_count * page_size AS bytes FROM pragma_freelist_count, pragma_page_size",
  ).bytes;
  return free < NOTABLE_BYTES ? used : [...used, `Free in the database, and reused first: ${formatBytes(free)}`];
}
