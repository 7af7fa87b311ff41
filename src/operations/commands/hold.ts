import { shortTime } from "../../base/time.js";
import { findMessage } from "../../log/read.js";
import { mayShareTopic } from "../../log/topics.js";
import { holdsInForce, placeHold, scopeOfHold, topicsInUse, viewHold } from "../../quorum/authority/holds.js";
import { excerpt, listing, topicList } from "../../quorum/wording.js";
import { messageId, optional, text, topics } from "../fields.js";
import { operation } from "../operation.js";

export const hold = operation({
  name: "hold",
  group: "Quorum",
  summary: "Stop gates, votes and dispatch, as the operator or a node with the veto power",
  details: "It reaches everyone as urgent, and stands in every brief until its author or the operator lifts it.",
  examples: ['mesh hold "Card numbers reach the logs" --topics payments --supersedes k3j4', "mesh hold list"],
  access: "power",
  forProject: true,
  positional: ["text"],
  input: {
    text: text("why", "Why, and what would remedy it"),
    topics: topics("What it covers; default: the whole mesh"),
    supersedes: optional(messageId("A recommendation to mark as overridden wherever it is shown")),
  },
  run({ text, topics, supersedes }, { mesh, me, note }) {
    const overridden = supersedes === undefined ? undefined : findMessage(mesh, supersedes, me.id);
    const placed = placeHold(mesh, me, { text, topics, supersedes: overridden });
    if (placed.quarantinedFor) note(`The hold stands, but its text is in quarantine (${placed.quarantinedFor}).`);
    const known = topicsInUse(mesh);
    const unmatched = (topics ?? []).filter((topic) => !mayShareTopic([topic], known));
    if (unmatched.length > 0)
      note(`Nothing has ${topicList(unmatched)}. Topics in use: ${topicList(known, 20) || "none"}.`);
    return { ...viewHold(placed), unmatched };
  },
  render({ id, topics, unmatched }) {
    const gap = `${unmatched.length < topics.length ? "part of it" : "it"} stops nothing yet: no contract, task, review or proposal has ${topicList(unmatched)}`;
    return `Hold ${id} stands on ${scopeOfHold(topics)}${unmatched.length > 0 ? `, but ${gap}` : ""}. To end it: mesh lift ${id} "<why>"`;
  },
});

export const holdList = operation({
  name: "hold list",
  group: "Quorum",
  summary: "List the holds in force",
  examples: ["mesh hold list"],
  access: "viewer",
  warm: true,
  looksOnly: true,
  input: {},
  run: (_, { mesh }) => holdsInForce(mesh).map(viewHold),
  render: (holds) =>
    listing(
      holds.map(
        ({ id, from, topics, at, text }) =>
          `Hold ${id} by ${from} on ${scopeOfHold(topics)}, since ${shortTime(at)}:\n${excerpt(id, text, 1_000)}`,
      ),
      "No hold is in force.",
    ),
});
