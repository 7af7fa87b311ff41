import { stateError, usageError } from "../../base/errors.js";
import { oneLine, someOf } from "../../base/text.js";
import { firstAgentsIn, isOnly, resolveRecipients } from "../../directory/addresses.js";
import { agentById, recordedAgents } from "../../directory/agents.js";
import { nameKey } from "../../directory/names.js";
import { namesOf, shortAddress } from "../../directory/nodes.js";
import { addresseesOf, nodeOf, nodesOf, writerOf } from "../../log/agents.js";
import { append } from "../../log/append.js";
import type { Mesh } from "../../log/feature.js";
import { isGuestNode } from "../../log/guests.js";
import { getState, setState } from "../../log/local-state.js";
import { type Author, type Message, OPERATOR } from "../../log/message.js";
import { messageById } from "../../log/read.js";
import { causeOf } from "../../mail/causes.js";
import { closeDelivery } from "../../mail/closing.js";
import { markRead } from "../../mail/inbox.js";
import { type Posted, post } from "../../mail/post.js";
import { mayRead, signer } from "../../mail/present.js";
import { audienceOf } from "../audience.js";
import { holdersOf } from "../authority/powers.js";
import { REVIEW_REQUEST } from "../kinds.js";
import { endingOf, inForceUnder, mayEnd, reviewerOf } from "../records/endings.js";
import { key } from "../records/facts.js";
import { isFiled } from "../records/filing.js";
import type { Source } from "./content.js";
import { prefaceOf } from "./follow-up.js";
import {
  ableHolders,
  actingAs,
  type Block,
  blocksAt,
  blocksInHistory,
  ownersOf,
  type Request,
  reviewHistoryOf,
  reviewOf,
} from "./reviews.js";

// The messages of a review: the request, verdicts and withdrawals.

/** Who really asked: a session may become another agent when it is resumed, and a shell may name one with `--as`. */
const askerKey = ({ id }: Message) => `review-session:${id}`;

/** The agents of another worktree whose work this is, as when a lead has what it spawned reviewed. */
function makersOf(mesh: Mesh, { id }: Author, source: Source): string[] {
  const own = agentById(mesh, id)?.seat?.worktree;
  return [...recordedAgents(mesh).values()]
    .flat()
    .filter(
      ({ seat, isGone }) => !isGone && seat?.worktree && seat.worktree !== own && source.isMadeIn?.(seat.worktree),
    )
    .map((agent) => agent.id);
}

export function requestReview(
  mesh: Mesh,
  author: Author,
  source: Source,
  { note, to, topics = [], behind }: { note: string; to: readonly string[]; topics?: string[]; behind?: string },
): Posted {
  const shown = source.show();
  const { heading, text, complete, span, diffAt = [0, text.length] } = shown;
  const inHistory = blocksInHistory(mesh, source);
  const { text: preface, amends } = prefaceOf(mesh, source, shown, inHistory);
  const places = [...new Set(source.places())];
  const madeBy = makersOf(mesh, author, source);
  if (!complete) mesh.note(`The reviewers will not get all of it (${heading}). Tell them where to find the rest.`);
  return mesh.store.write(() => {
    const addressed = resolveRecipients(mesh, to, author.id);
    const named = addressed.filter((id) => !isGuestNode(id));
    if (named.length < addressed.length && !to.some((address) => nameKey(address) === "all")) {
      const guests = someOf(namesOf(mesh, addressed.filter(isGuestNode)));
      throw usageError(`A guest gives no verdicts, so leave ${guests} out of --to.`);
    }
    if (named.length === 0) throw usageError("Name at least one reviewer with --to. `mesh peers` lists who is here.");
    const reviewHistory = reviewHistoryOf(mesh, source.digest);
    const firstOf = firstAgentsIn(mesh, to);
    const owners = [...ownersOf(reviewHistory, author.id), ...madeBy];
    const owner = named.find((id) => owners.includes(id) && isOnly(mesh, id, id, firstOf));
    if (owner) {
      const hasAsked = reviewHistory.requests.some((request) => writerOf(request) === owner);
      const did = hasAsked ? "first asked for this content's review" : "made this in its worktree";
      const whose = owner === author.id ? "This is your work" : `${shortAddress(mesh, owner)} ${did}`;
      throw usageError(`${whose}, and nobody approves their own. Name another reviewer with --to.`);
    }
    const blockers = [...reviewHistory.blocks, ...blocksAt(mesh, places), ...inHistory].map(reviewerOf);
    const added = [...new Set(blockers)].filter((id) => id !== author.id && !named.includes(id));
    if (added.length > 0)
      mesh.note(`Also sent to ${someOf(namesOf(mesh, added))}, who blocked this or an earlier version.`);
    const reviewers = [...named, ...added];
    const holders = holdersOf(mesh, "review");
    if (holders.length > 0 && !ableHolders(holders, owners).some((id) => nodesOf(reviewers).includes(id))) {
      mesh.note(`The gate also needs the approval of a node with the review power: ${someOf(namesOf(mesh, holders))}.`);
    }
    const own = nodeOf(author.id);
    const isBlockedByFirst = own !== author.id && blockers.includes(own);
    const audience = audienceOf(mesh, author, note, reviewers);
    const intro = `${note}\n\nReviewers: ${oneLine(namesOf(mesh, reviewers).join(", "), 1_500)}\n`;
    const head = `${intro}${preface}--- ${heading}\n`;
    const posted = post(mesh, {
      kind: REVIEW_REQUEST,
      author,
      to: audience.to,
      // The content is part of the text, so that it reaches a reviewer by any route, and passes the same secret check.
      body: {
        subject: `Review of ${oneLine(source.name, 300)}`,
        text: head + text,
        data: {
          note_length: note.length,
          lead_at: intro.length,
          heading_at: intro.length + preface.length,
          content_at: head.length,
          complete,
          ...(amends && { repeat_at: head.length + diffAt[0], repeat_end_at: head.length + diffAt[1] }),
        },
      },
      meta: {
        firstOf: isBlockedByFirst ? [...(firstOf ?? []), own] : firstOf,
        content: source.digest,
        places,
        madeBy: madeBy.length > 0 ? madeBy : undefined,
        span,
        amends,
        cc: audience.cc,
        topics: topics.length > 0 ? topics : undefined,
      },
    });
    if (behind) setState(mesh, askerKey(posted.message), behind);
    return posted;
  });
}

/** The request that a message is, or is in the thread of. */
export function requestOf(mesh: Mesh, message: Message): Request {
  const root = message.replyTo ? messageById(mesh, message.thread) : message;
  if (isFiled<Request>(mesh, root, REVIEW_REQUEST)) return root;
  const hint = message.kind === "review" ? "Answer it with `mesh reply`." : "`mesh review list` shows them.";
  throw usageError(`${message.id} is not a review request behind a gate. ${hint}`);
}

export interface Verdict {
  verdict: "approve" | "block";
  text: string;
  /** For a verdict that a link brings in. */
  id?: string;
  /** The caller's session or, where a shell acts as somebody else, the agent whose shell it is. */
  behind?: string;
}

/** Verdicts never collapse as repeats: approve, block, approve must end approved. */
export function giveVerdict(
  mesh: Mesh,
  author: Author,
  about: Message,
  { verdict, text, id, behind }: Verdict,
): Message {
  return mesh.store.write(() => {
    const request = requestOf(mesh, about);
    const { content, places } = request.meta;
    const reviewHistory = reviewHistoryOf(mesh, content);
    const review = reviewOf(mesh, reviewHistory, request);
    const own = reviewHistory.blocks.filter((block) => isOwnBlock(author.id, block));
    const owners = ownersOf(reviewHistory, writerOf(request));
    const askers = reviewHistory.requests.flatMap((asked) =>
      owners.includes(writerOf(asked)) ? (getState<string>(mesh, askerKey(asked)) ?? []) : [],
    );
    const isOwner = [...owners, ...askers].some((id) => id === author.id || id === behind);
    if (author.id === writerOf(request) || (verdict === "approve" && isOwner)) {
      const isPosing = behind !== undefined && owners.includes(behind) && !owners.includes(author.id);
      const why = isPosing
        ? " This is its author's folder, so --as changes nothing: the reviewer approves from its own."
        : "";
      throw usageError(
        `Nobody reviews their own work.${why} To take back a request: mesh review withdraw ${request.id}`,
      );
    }
    const hasSay = () =>
      ableHolders(holdersOf(mesh, "review"), owners).includes(nodeOf(author.id)) ||
      // The gate may want a blocker's approval because of where the content has been copied to since.
      (verdict === "approve" ? hasBlocked(mesh, author.id) : holdersOf(mesh, "veto").includes(nodeOf(author.id)));
    const isAsked = actingAs(mesh, request, author.id, review.blockers).some((id) => review.required.includes(id));
    if (author.id !== OPERATOR && !isAsked && !hasSay()) {
      const names = someOf(namesOf(mesh, review.required));
      throw usageError(
        `${request.id} asks ${names} for a verdict, not you. To comment: mesh reply ${request.id} "<text>"`,
      );
    }
    if (verdict === "approve" && review.withdrawn)
      throw stateError(`${request.id} was withdrawn, and needs no approval.`);
    if (verdict === "approve" && !mayRead(request, author.id)) {
      throw stateError(`${request.id} is in quarantine, so you have not seen it. The operator can release it.`);
    }
    // A project has one verdict on another's work, so this approval would lift the block unseen.
    const overruled = verdict === "approve" ? own.find((block) => writerOf(block) !== author.id) : undefined;
    if (overruled) {
      throw stateError(
        `${signer(mesh, overruled)} blocked this for your project: mesh show ${overruled.id}. ` +
          `To overrule it, first run: mesh review withdraw ${overruled.id}`,
      );
    }
    markRead(mesh, author.id, [request.n]);
    const draft = {
      id,
      author,
      to: audienceOf(mesh, author, text, [writerOf(request)]).to,
      parent: request,
      cause: causeOf(mesh, author.id, request),
      body: { text },
    };
    return verdict === "approve"
      ? append(mesh, { ...draft, kind: "approval", meta: { content, ends: own.map((block) => block.id) } })
      : append(mesh, { ...draft, kind: "block", meta: { content, places, since: request.clock } });
  });
}

const isOwnBlock = (agent: string, block: Message) => nodeOf(agent) === block.author && mayEnd(agent, block);

const hasBlocked = (mesh: Mesh, agent: string): boolean =>
  inForceUnder(mesh, key.blocks).some((block) => isOwnBlock(agent, block));

/** The id alone says what is withdrawn, whoever gives it, so that nobody lifts a block while meaning to stop a request. */
export function withdraw(mesh: Mesh, author: Author, about: Message): Message {
  return mesh.store.write(() => {
    const isBlock = isFiled<Block>(mesh, about, "block");
    const request = isBlock ? undefined : requestOf(mesh, about as Message);
    if (request && request.id !== about.id) {
      throw usageError(
        `${about.id} is neither a request nor a block. \`mesh review show ${request.id}\` has their ids.`,
      );
    }
    const blocks = request ? reviewHistoryOf(mesh, request.meta.content).blocks : [];
    if (!mayEnd(author.id, about)) {
      const own = blocks.find((block) => isOwnBlock(author.id, block));
      throw usageError(
        isBlock
          ? `Only its author (${signer(mesh, about)}) or the operator may withdraw this block.`
          : `${about.id} is a request, and only its author (${signer(mesh, about)}) or the operator may withdraw it.` +
              (own ? ` To withdraw your block: mesh review withdraw ${own.id}` : ""),
      );
    }
    if (endingOf(mesh, about)) throw stateError(`${about.id} was already withdrawn.`);
    const to = [...new Set([writerOf(about), ...addresseesOf(about)])].filter((id) => id !== author.id);
    const remaining = someOf(blocks.map(({ id, from }) => `${id} by ${from}`));
    const text =
      `Withdrawn: ${isBlock ? "block" : "review request"} ${about.id} by ${about.from}.` +
      (remaining && ` Blocks that still stand: ${remaining}.`);
    return append(mesh, { kind: "withdrawal", author, to, parent: about, body: { text }, meta: { ends: [about.id] } });
  });
}

/** Takes a withdrawn request out of its reviewers' inboxes, whichever of the two arrived first. */
export function closeIfWithdrawn(mesh: Mesh, request: Message | undefined): void {
  const withdrawal = request?.kind === REVIEW_REQUEST && endingOf(mesh, request);
  if (withdrawal)
    for (const reviewer of addresseesOf(request)) closeDelivery(mesh, request, reviewer, "expired", withdrawal.id);
}
