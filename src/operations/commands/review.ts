import { someOf } from "../../base/text.js";
import { agentAt } from "../../directory/seating.js";
import { findMessage } from "../../log/read.js";
import { inline, quote, senderIn } from "../../mail/frame.js";
import { SHOWN_BODY_BYTES } from "../../mail/limits.js";
import { readSource } from "../../quorum/gates/content.js";
import { isOpenReview, listReviews, type ReviewView, viewReview } from "../../quorum/gates/review-list.js";
import { giveVerdict, requestOf, requestReview, type Verdict, withdraw } from "../../quorum/gates/reviewing.js";
import { REVIEW_NOTE_BYTES } from "../../quorum/limits.js";
import { excerpt, listing } from "../../quorum/wording.js";
import { inBounds } from "../../work/workers/bounds.js";
import { contentFields } from "../content-fields.js";
import { count, flag, list, messageId, optional, text, topics, word } from "../fields.js";
import { type MeshCall, operation } from "../operation.js";
import { describeSent, quarantineNotice, renderSent, requireFullMode, sentFailure } from "../sending.js";

const NAMED_FILES = 20;

/**
 * Who is really calling. Without a session, `--as` can name anyone. But in a checkout, a sibling's name is only a name,
 * and so is another project's when an agent gives it. A person may act for any of their projects.
 */
function whoIsBehind({ mesh, node, session, caller, origin }: MeshCall): string | undefined {
  if (session || !caller.chosen || !node) return session;
  const here = caller.nodesHere().filter((other) => other.mesh === mesh.name);
  const isAgent = origin.via === "cli" && caller.client !== undefined && !origin.terminal;
  const own = here.find(({ id }) => id === node.id) ?? (isAgent ? here[0] : undefined);
  return own && agentAt(mesh, own, caller.place).id;
}

/** An untracked file could otherwise go to a reviewer unnoticed. */
function filesIn(sent: { id: string; new_files?: string[]; changed_files?: string[] }): string {
  const { id, new_files: added, changed_files: changed } = sent;
  if (!added || !changed) return "";
  if (added.length + changed.length === 0) return " Nothing is uncommitted, so it is of HEAD.";
  const named = (title: string, paths: string[]) => {
    const names = paths.map((path) => inline(path));
    return names.length > 0 ? ` ${title}: ${someOf(names, NAMED_FILES)}.` : "";
  };
  const more = Math.max(added.length, changed.length) > NAMED_FILES ? ` All: mesh review show ${id}` : "";
  return named("New files", added) + named("Changed", changed) + more;
}

export const reviewRequest = operation({
  name: "review request",
  group: "Quorum",
  summary:
    "Send a file, uncommitted work, or all that pushing a commit would add, to reviewers whose approval `mesh gate` then requires",
  details: "Whoever blocked an earlier request for the same path or branch is added as a reviewer.",
  examples: [
    'mesh review request "Launch post; check the pricing claims" --to legal --path draft.md',
    'mesh review request "Refund rounding" --to billing,security --commit HEAD',
    'mesh review request "Before I commit" --to billing --working',
  ],
  access: "member",
  positional: ["text"],
  input: {
    text: { ...word("note", "What to look at", REVIEW_NOTE_BYTES), type: "text" as const },
    to: list("a,b", "The reviewers: projects, node ids or `operator`. Each must approve"),
    ...contentFields(),
    base: optional(
      word("rev", "Where the diff starts; default: what the destination has. What this leaves out is named"),
    ),
    topics: topics("What it concerns; a hold on any of these closes its gate"),
  },
  run({ text, to, topics, ...selection }, call) {
    const { mesh, me, node, origin } = call;
    requireFullMode(call, "ask for a review");
    // Over MCP, the current folder is not the caller's choice.
    if (selection.path || origin.via !== "mcp") inBounds(origin, selection.path ?? ".");
    const source = readSource(origin, selection, node ? [node] : []);
    try {
      const leftOut = source.leftOut?.();
      const sent = describeSent(
        mesh,
        requestReview(mesh, me, source, { note: text, to, topics, behind: whoIsBehind(call) }),
      );
      if (leftOut) call.note(leftOut);
      const changes = source.uncommitted?.();
      const paths = (isNew: boolean) => changes?.filter((change) => change.isNew === isNew).map(({ path }) => path);
      return { ...sent, digest: source.digest, new_files: paths(true), changed_files: paths(false) };
    } finally {
      source.discard?.();
    }
  },
  render: (sent) => renderSent(sent) + filesIn(sent),
  failure: sentFailure,
});

const verdictInput = () => ({ id: messageId("The request's id"), text: text("notes", "What you checked or found") });

function judge(call: MeshCall, id: string, verdict: Verdict) {
  const { mesh, me } = call;
  const message = giveVerdict(mesh, me, findMessage(mesh, id, me.id), { ...verdict, behind: whoIsBehind(call) });
  return { ...describeSent(mesh, { message, collapsed: false }), review: message.thread };
}

export const reviewApprove = operation({
  name: "review approve",
  group: "Quorum",
  summary: "Approve exactly the content of a request; this also withdraws your own block of that content",
  examples: ['mesh review approve k3j4 "Prices match the contract"'],
  access: "viewer",
  positional: ["id", "text"],
  input: verdictInput(),
  run: ({ id, text }, call) => judge(call, id, { verdict: "approve", text }),
  render: (sent) =>
    sent.reason ? `It does not count. ${quarantineNotice(sent)}` : `Approved ${sent.review} (${sent.id}).`,
  failure: sentFailure,
});

export const reviewBlock = operation({
  name: "review block",
  group: "Quorum",
  summary: "Block the content of a request, and become a required reviewer of its path or branch",
  examples: ['mesh review block k3j4 "Line 12 promises a refund that the terms exclude"'],
  access: "viewer",
  positional: ["id", "text"],
  input: verdictInput(),
  run: ({ id, text }, call) => judge(call, id, { verdict: "block", text }),
  render: ({ id, review, reason }) =>
    `Blocked ${review}.${reason ? " Your notes are in quarantine." : ""} Your approval of a fix will settle it. To take it back: mesh review withdraw ${id}`,
});

export const reviewWithdraw = operation({
  name: "review withdraw",
  group: "Quorum",
  summary: "Withdraw your request or your block; the operator withdraws anybody's",
  details:
    "A request's id withdraws only the request, and leaves its blocks standing. A block's id withdraws only that block.",
  examples: ["mesh review withdraw k3j4"],
  access: "viewer",
  positional: ["id"],
  input: { id: messageId("A request's or a block's id") },
  run({ id }, { mesh, me }) {
    const message = withdraw(mesh, me, findMessage(mesh, id, me.id));
    const sent = describeSent(mesh, { message, collapsed: false });
    return { ...sent, withdrawn: message.meta.ends as string[], text: message.body?.text ?? "" };
  },
  render: (sent) => (sent.reason ? `Nothing was withdrawn. ${quarantineNotice(sent)}` : sent.text),
  failure: sentFailure,
});

function summary(review: ReviewView): string {
  const { id, status, reviewers, subject, superseded_by, waiting_for, needs_one_of, verdicts } = review;
  const blocks = verdicts.filter(({ verdict, counts }) => verdict === "block" && counts);
  return [
    `${id} ${status}, from ${senderIn(review)}: ${inline(subject)}`,
    `reviewers: ${someOf(reviewers, 50)}`,
    review.withdrawn && status !== "withdrawn" && "the request was withdrawn",
    review.quarantined && `in quarantine (${review.quarantined})`,
    review.holds && `its gate is closed by hold ${someOf(review.holds)}`,
    blocks.length > 0 && `blocked by ${someOf(blocks.map((block) => `${senderIn(block)} (${block.id})`))}`,
    superseded_by && `its fix ${superseded_by} was approved`,
    status === "pending" && waiting_for.length > 0 && `waiting for ${someOf(waiting_for)}`,
    needs_one_of.length > 0 && `needs one of ${someOf(needs_one_of)}`,
  ]
    .filter(Boolean)
    .join("; ");
}

export const reviewList = operation({
  name: "review list",
  group: "Quorum",
  summary: "List the pending and blocked reviews, then the latest others",
  examples: ["mesh review list", "mesh review list --open"],
  access: "viewer",
  warm: true,
  looksOnly: true,
  input: { open: flag("Only pending and blocked reviews"), limit: optional(count("How many to show; default: 50")) },
  run({ open, limit = 50 }, { mesh, me, note }) {
    const reviews = listReviews(mesh, me.id, limit + 1).filter((review) => !open || isOpenReview(review));
    if (reviews.length > limit) note("There are more: add --limit.");
    return reviews.slice(0, limit);
  },
  render: (reviews) => listing(reviews.map(summary), "No reviews."),
});

export const reviewShow = operation({
  name: "review show",
  group: "Quorum",
  summary: "Show a review: where it stands, each verdict, and the file or diff",
  examples: ["mesh review show k3j4"],
  access: "viewer",
  looksOnly: true,
  positional: ["id"],
  input: { id: messageId("The request's id") },
  run: ({ id }, { mesh, me }) => viewReview(mesh, requestOf(mesh, findMessage(mesh, id, me.id)), me.id, true),
  render: (review) =>
    [
      summary(review),
      ...review.verdicts
        .slice(-20)
        .map(
          ({ verdict, counts, text, ...writer }) =>
            `${senderIn(writer)}: ${verdict}${counts ? "" : " (does not count)"}, ${inline(text, 400)}`,
        ),
      `Note: ${inline(review.note, 1_000)}`,
      ...(review.since_block ? [quote(review.since_block)] : []),
      `Content${review.complete ? "" : " (incomplete)"}: ${inline(review.heading ?? "", 2_500)}`,
      excerpt(review.id, review.content ?? "", SHOWN_BODY_BYTES),
    ].join("\n"),
});
