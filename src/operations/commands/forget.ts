import { messageOf, stateError, usageError } from "../../base/errors.js";
import { plural, someOf } from "../../base/text.js";
import { resolveNode } from "../../directory/addresses.js";
import { scrubWal } from "../../log/forget.js";
import { findMessage, messageById } from "../../log/read.js";
import { copiesOf, forget as erase, mayForget } from "../../memory/forget.js";
import { pendingErasures, spacesOf } from "../../memory/vectors/spaces.js";
import { messageId, optional, word } from "../fields.js";
import { type Call, operation } from "../operation.js";

async function forgetSessions(call: Call, session: string | undefined, project = "") {
  const { mesh } = call.identify("operator");
  const { forgetConversation, forgetConversationsOf } = await import("../../memory/conversations/forget.js");
  const turns = await (session
    ? forgetConversation(mesh, session)
    : forgetConversationsOf(mesh, resolveNode(mesh, project, { orLeft: true }).id));
  await (await import("../../memory/index/sweep.js")).sweepWords(mesh);
  if (scrubWal(mesh)) return { forgotten: true, turns };
  throw stateError(
    "It is out of recall, but a long-running reader keeps its text in the write-ahead log. Run this again.",
  );
}

export const forget = operation({
  name: "forget",
  group: "Memory",
  summary: "Erase a message's text from the database and every index",
  details:
    "An agent may forget its own notes; anything that was sent needs the operator. The id, author and time stay, as does " +
    "the effect of a verdict or hold. Linked machines erase it when they next sync. Backups and a link's own history keep it.",
  examples: ["mesh forget k3j4", "mesh forget --session k3j4", "mesh forget --sessions-of ledger"],
  access: "power",
  forProject: true,
  positional: ["id"],
  input: {
    id: optional(messageId()),
    session: optional(
      word("id", "For the operator: a whole conversation, by one of its turns or its client's session id"),
    ),
    sessionsOf: optional(word("project", "For the operator: all of a project's conversations until now")),
  },
  async run({ id: typed, session, sessionsOf }, call) {
    const { mesh, me } = call;
    if ([typed, session, sessionsOf].filter(Boolean).length !== 1)
      throw usageError("Give one of <id>, --session and --sessions-of.\nExample: mesh forget k3j4");
    if (!typed) return forgetSessions(call, session, sessionsOf);
    const target = findMessage(mesh, typed, me.id);
    const { id } = target;
    if (!mayForget(me.id, target)) {
      throw usageError(
        `An agent may forget only its own notes. Ask the user to run it in a terminal: mesh forget ${id}`,
      );
    }
    await (await import("../../memory/recall.js")).refresh(mesh);
    const copies = copiesOf(mesh, target, me.id);
    erase(mesh, me, target);
    await (await import("../../memory/index/sweep.js")).sweepWords(mesh);

    const holding = () => spacesOf(mesh).find((space) => pendingErasures(mesh, space).includes(id));
    const fault =
      holding() && (await (await import("../../memory/vectors/open.js")).eraseOnServer(mesh).catch(messageOf));
    const unfinished = (why: string) =>
      stateError(`${id} is out of the log and of recall, but ${why}: mesh forget ${id}`);
    if (!scrubWal(mesh)) throw unfinished("a long-running reader keeps its text in the write-ahead log. Run again");
    if (fault) throw unfinished(`not yet out of Qdrant. ${fault}, or run again`);
    if (holding()) throw unfinished(`Qdrant at ${holding()?.server} has it. Set memory.qdrant to that and run again`);
    const { supersedes } = target.meta;
    const old = typeof supersedes === "string" ? messageById(mesh, supersedes) : undefined;
    return { id, forgotten: true, copies, ...(old?.body && { supersedes: old.id }) };
  },
  render(result) {
    if ("turns" in result)
      return `Forgot ${plural(result.turns, "turn")}, for good. The clients' own transcripts are as they were.`;
    const { id, copies, supersedes } = result;
    return (
      `Forgot ${id}.${copies.length > 0 ? ` Its text or one of its files is also in ${someOf(copies)}; forget each to be rid of it.` : ""}` +
      (supersedes
        ? ` It superseded ${supersedes}, whose text is still stored. To erase that too: mesh forget ${supersedes}`
        : "")
    );
  },
});
