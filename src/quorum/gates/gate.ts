import { someOf } from "../../base/text.js";
import { agentById, isShared } from "../../directory/agents.js";
import { addressOf, namesOf, nodeById } from "../../directory/nodes.js";
import { isReachable, reachOfAddressee } from "../../directory/reach.js";
import { meansFirstAgent, nodeOf, writerOf } from "../../log/agents.js";
import type { Mesh } from "../../log/feature.js";
import { OPERATOR, SYSTEM } from "../../log/message.js";
import { repliesIn } from "../../log/read.js";
import { PAGE_BYTES, SHOWN_BODY_BYTES } from "../../mail/limits.js";
import { addresseeName, signer } from "../../mail/present.js";
import { askedBy } from "../audience.js";
import { describeHold, holdsOver, type Scope } from "../authority/holds.js";
import { reviewerOf } from "../records/endings.js";
import { key } from "../records/facts.js";
import { hasFiled } from "../records/filing.js";
import { inlineExcerpt, openText } from "../wording.js";
import {
  ableHolders,
  awaited,
  type Block,
  blocksInHistory,
  type Content,
  ownersOf,
  type Review,
  type ReviewHistory,
  reviewHistoryOf,
  reviewOf,
  scopeOfContent,
  settles,
} from "./reviews.js";

export interface Obstacle {
  cause:
    | "unreviewed"
    | "uncovered"
    | "pending"
    | "unavailable"
    | "quarantined"
    | "distrusted"
    | "needs_reviewer"
    | "blocked"
    | "held"
    | "unsynced";
  /** One printable line, with the next step. */
  text: string;
}

export interface Decision {
  /** The gate is open only if there are none. */
  obstacles: Obstacle[];
  /** The requests for this content that were not withdrawn. */
  reviews: Review[];
}

/** Why a reviewer's verdict may never come. Failing to answer is neither a yes nor a no. */
function absence(mesh: Mesh, { request }: Review, id: string): string | undefined {
  const node = nodeById(mesh, id);
  if (id === OPERATOR) return undefined;
  if (!node || node.hasLeft) return "it has left the mesh";
  const notice = repliesIn(mesh, request.thread).findLast(
    ({ author, meta }) => author === SYSTEM && meta.unavailable === id,
  );
  if (notice) return `its run failed: mesh show ${notice.id}`;
  const reach = reachOfAddressee(mesh, node, id, writerOf(request), meansFirstAgent(request, id));
  return isReachable(reach) || reach.isAbout
    ? undefined
    : "nothing can wake it now, and the request waits in its inbox";
}

function missingApproval(mesh: Mesh, review: Review, id: string): Obstacle {
  const name = addresseeName(mesh, review.request, id);
  const request = review.request.id;
  if (review.distrusted.includes(id)) {
    return {
      cause: "distrusted",
      text: `${name}'s approval of ${request} does not count: low trust, or in quarantine`,
    };
  }
  if (review.blockers.includes(id) && agentById(mesh, id)?.isGone && nodeOf(id) === review.request.author) {
    const text = `${addressOf(mesh, id)} blocked an earlier version and is gone, so the operator must withdraw its block: mesh review list`;
    return { cause: "unavailable", text };
  }
  if (!askedBy(review.request).includes(id)) {
    return { cause: "pending", text: `${name} blocked an earlier version, so it must approve ${request} too` };
  }
  const why = absence(mesh, review, id);
  return why
    ? { cause: "unavailable", text: `no verdict on ${request}: reviewer ${name} is unavailable (${why})` }
    : { cause: "pending", text: `waiting for ${name} to review ${request}` };
}

const undelivered = ({ request: { id, from, quarantinedFor } }: Review): Obstacle => ({
  cause: "quarantined",
  text:
    `request ${id} by ${from} is in quarantine (${quarantinedFor}), so its reviewers cannot read it. ` +
    `The operator can release it, or run: mesh review withdraw ${id}`,
});

/** The holders of the power are not sent a request that does not name them, and one of them may be its author. */
function missingHolder(mesh: Mesh, reviewHistory: ReviewHistory, { request, needsOneOf }: Review): Obstacle {
  const able = ableHolders(needsOneOf, ownersOf(reviewHistory, writerOf(request)));
  const isAsked = able.some((id) => request.to.includes(id));
  const who =
    able.length === 0
      ? `only its ${isShared(mesh, request.author) ? "author's project" : "author"} has that power, so the operator must grant it to another node`
      : someOf(namesOf(mesh, able)) + (isAsked ? "" : ". None was asked: name one in `mesh review request --to`");
  return { cause: "needs_reviewer", text: `a node with the review power must approve ${request.id}: ${who}` };
}

/** Whether a request has an approval, and one from a holder of the review power if there are any. */
const isApproved = ({ approvers, needsOneOf }: Review) => approvers.length > 0 && needsOneOf.length === 0;

/** A block's reason, whole unless it is too long for its share of a page. */
const reasonOf = (block: Block, among: readonly Block[]) =>
  inlineExcerpt(block.id, openText(block), Math.min(SHOWN_BODY_BYTES, Math.ceil(PAGE_BYTES / 2 / among.length)));

/** Where the reviews of exactly this content stand. */
function judge(mesh: Mesh, content: Content, scope: Scope): Decision {
  const reviewHistory = reviewHistoryOf(mesh, content.digest);
  const { requests, blocks } = reviewHistory;
  // Finding a commit's branches can take a second run of git.
  const places = requests.length > 0 && hasFiled(mesh, key.blocks) ? content.places() : [];
  const reviews = requests
    .map((request) => reviewOf(mesh, reviewHistory, request, places))
    .filter(({ withdrawn }) => !withdrawn);
  const holds = holdsOver(mesh, scopeOfContent(reviewHistory, scope));
  const obstacles: Obstacle[] = [
    ...holds.map((hold) => ({ cause: "held" as const, text: describeHold(hold) })),
    ...blocks.map((block) => ({
      cause: "blocked" as const,
      text: `blocked by ${signer(mesh, block)} (${block.id}): ${reasonOf(block, blocks)}`,
    })),
  ];
  for (const review of reviews) {
    const silent = awaited(review).filter(
      (id) => !blocks.some((block) => [reviewerOf(block), writerOf(block)].includes(id)),
    );
    if (silent.length > 0 && review.request.quarantinedFor) obstacles.push(undelivered(review));
    else obstacles.push(...silent.map((id) => missingApproval(mesh, review, id)));
  }
  const isCleared = reviews.some(isApproved);
  const latest = reviews.at(-1);
  if (!isCleared && latest?.needsOneOf.length) {
    obstacles.push(missingHolder(mesh, reviewHistory, latest));
  } else if (!isCleared && !reviews.some(({ required }) => required.length > 0)) {
    const why = requests.length > 0 ? "its review was withdrawn" : "it is new, or has changed since its review";
    obstacles.push({
      cause: "unreviewed",
      text: `this exact content is not approved: ${why}. ${content.remedy?.() ?? "Ask with `mesh review request`"}`,
    });
  }
  return { obstacles, reviews };
}

/** A blocked commit may be published as an ancestor only if whoever blocked it has since approved the whole. */
function blockedAncestors(mesh: Mesh, content: Content, reviews: Review[]): Obstacle[] {
  const counted = reviews.flatMap(({ approvals }) => approvals);
  return blocksInHistory(
    mesh,
    content,
    reviews.map(({ request }) => request),
  )
    .filter((block) => !counted.some((verdict) => settles(verdict, block)))
    .map((block, _, blocks) => ({
      cause: "blocked",
      text:
        `its history has a commit that ${signer(mesh, block)} blocked (${block.id}): ${reasonOf(block, blocks)}. ` +
        `Take that out of the history, or have ${signer(mesh, block)} approve ${reviews.at(-1)?.request.id} or withdraw the block`,
    }));
}

/** Decides from the log as it is on this machine. `scope` is what the caller adds: its topics and its nodes. */
export function decide(mesh: Mesh, content: Content, scope: Scope): Decision {
  const decision = judge(mesh, content, scope);
  if (decision.obstacles.length > 0) return decision;
  const approvedFor = (digest: string) => {
    const { obstacles, reviews } =
      digest === content.digest ? decision : judge(mesh, { digest, places: () => content.places() }, scope);
    // What a request showed counts only if that very request has every approval that a gate needs.
    const cleared = reviews.filter(isApproved);
    return obstacles.length > 0 ? [] : cleared.map(({ request }) => request);
  };
  const obstacles: Obstacle[] = [
    ...blockedAncestors(mesh, content, decision.reviews),
    ...(content.uncovered?.(approvedFor) ?? []).map((text) => ({ cause: "uncovered" as const, text })),
  ];
  return { ...decision, obstacles };
}
