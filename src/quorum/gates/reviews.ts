import { agentById } from "../../directory/agents.js";
import { meansFirstAgent, nodeOf, writerOf } from "../../log/agents.js";
import { counts } from "../../log/append.js";
import type { Mesh } from "../../log/feature.js";
import { follows } from "../../log/lasting.js";
import type { Message } from "../../log/message.js";
import { messageById } from "../../log/read.js";
import { addresseeFor } from "../../mail/sharing.js";
import { askedBy } from "../audience.js";
import type { Scope } from "../authority/holds.js";
import { holdersOf } from "../authority/powers.js";
import { carriesWeight } from "../authority/trust.js";
import { REVIEW_REQUEST } from "../kinds.js";
import { endingOf, mayEnd, reviewerOf } from "../records/endings.js";
import { type Filed, key } from "../records/facts.js";
import { filedUnder, findUnder, hasFiled, keysStarting } from "../records/filing.js";

// Where each review stands, worked out from the log.

export type Request = Filed<"request">;
export type Block = Filed<"block">;

/** What a gate decides on. */
export interface Content {
  /** `sha256:` and a file's hash, or `tree:` and a commit's tree. */
  digest: string;
  /** Stand-ins for its path or branch, by which a block follows it through edits. */
  places(): string[];
  /** The digests of the earlier commits that would be published with it. Requests for it may spare a run of git. */
  history?(requests: readonly Request[]): string[];
  /** How to ask for its review, where a plain request could be about another destination. */
  remedy?(): string;
  /** What would be published with it that no request approved for a digest has covered. */
  uncovered?(approvedFor: (digest: string) => Request[]): string[];
}

/** All that has been said about one exact content. */
export interface ReviewHistory {
  /** Withdrawn ones included. */
  requests: Request[];
  verdicts: Message[];
  /** The blocks that stand, whatever became of their requests. */
  blocks: Block[];
}

export function reviewHistoryOf(mesh: Mesh, digest: string): ReviewHistory {
  const filed = filedUnder(mesh, key.content(digest));
  return {
    requests: filed.filter(({ kind }) => kind === REVIEW_REQUEST) as Request[],
    verdicts: filed.filter(({ kind }) => kind !== REVIEW_REQUEST),
    blocks: filed.filter((message) => message.kind === "block" && !endingOf(mesh, message)) as Block[],
  };
}

/** What a hold must cover to close this content's gate. `scope` is what a caller adds. */
export const scopeOfContent = ({ requests, verdicts }: ReviewHistory, scope: Scope = {}): Scope => ({
  topics: [...(scope.topics ?? []), ...requests.flatMap(({ meta }) => meta.topics ?? [])],
  nodes: [...(scope.nodes ?? []), ...requests.map(({ author }) => author)],
  messages: [...requests, ...verdicts].map(({ id }) => id),
});

/** For each node with a block in force at any of these paths or branches, its block of the earliest request, or the latest. */
export const blocksAt = (
  mesh: Mesh,
  places: readonly string[],
  order: "ASC" | "DESC" = "ASC",
  accept = (_block: Block) => true,
): Block[] =>
  [...new Set(places)]
    .flatMap((place) => keysStarting(mesh, key.blocksAt(place)))
    .flatMap((under) => findUnder<Block>(mesh, under, order, (block) => accept(block) && !endingOf(mesh, block)) ?? []);

/** The blocks that stand on the commits that would be published with this content. */
export const blocksInHistory = (mesh: Mesh, content: Content, requests: readonly Request[] = []): Block[] =>
  hasFiled(mesh, key.blocks)
    ? (content.history?.(requests) ?? []).flatMap((digest) => reviewHistoryOf(mesh, digest).blocks)
    : [];

/** The work is also that of whoever first asked for its review, so having a friend ask again changes nothing. */
export const ownersOf = ({ requests }: ReviewHistory, requester: string): string[] => [
  requester,
  ...requests.filter((own) => !requests.some((other) => follows(own, other))).map(writerOf),
  ...requests.flatMap(({ meta }) => meta.madeBy ?? []),
];

/** The holders of the `review` power whose approval can satisfy it: not a project whose own work this is. */
export const ableHolders = (holders: string[], owners: string[]): string[] =>
  holders.filter((holder) => !owners.some((owner) => nodeOf(owner) === holder));

/** The reviewer that an agent acts as: itself or, unless that must be one agent, an addressee that it stands in for. */
export function actingAs(mesh: Mesh, request: Request, agent: string, blockers: readonly string[]): string[] {
  const isSibling = nodeOf(agent) === request.author;
  const self = isSibling ? agent : nodeOf(agent);
  const addressee = addresseeFor(mesh, request, agent);
  if (!addressee || addressee === self) return [self];
  const isNamed = meansFirstAgent(request, addressee) && !agentById(mesh, addressee)?.isGone;
  if (isSibling && (isNamed || blockers.includes(addressee))) return [self];
  return blockers.includes(self) ? [addressee, self] : [addressee];
}

/** Only a request that is known to have come first is spared by a block at its path or branch. */
function isOfLaterVersion(mesh: Mesh, block: Block, request: Request): boolean {
  const blocked = block.meta.since > request.clock ? messageById(mesh, block.replyTo ?? "") : undefined;
  return blocked !== undefined && counts(mesh, blocked) && follows(blocked, request);
}

export interface Review {
  request: Request;
  withdrawn: boolean;
  /** Those named, and those who blocked an earlier request for the same path or branch. */
  required: string[];
  blockers: string[];
  /** The approvals that count. */
  approvals: Message[];
  /** Those whose they are. */
  approvers: string[];
  /** Those who approved, but whose approval does not count for want of trust. */
  distrusted: string[];
  /** The holders of the `review` power, if none of them has approved. */
  needsOneOf: string[];
}

/** `alsoAt` adds the places where the content is now, which need not be where its review was asked for. */
export function reviewOf(
  mesh: Mesh,
  reviewHistory: ReviewHistory,
  request: Request,
  alsoAt: readonly string[] = [],
): Review {
  const blockers = blocksAt(
    mesh,
    [...request.meta.places, ...alsoAt],
    "ASC",
    (block) => !isOfLaterVersion(mesh, block, request),
  )
    .filter((block) => reviewerOf(block) !== writerOf(request))
    .map(reviewerOf);
  const owners = ownersOf(reviewHistory, writerOf(request));
  const isTakenBack = (approval: Message) =>
    reviewHistory.verdicts.some(
      (block) => block.kind === "block" && reviewerOf(block) === reviewerOf(approval) && !follows(approval, block),
    );
  const approvals = reviewHistory.verdicts.filter(
    (verdict) =>
      verdict.kind === "approval" &&
      verdict.replyTo === request.id &&
      !owners.includes(writerOf(verdict)) &&
      !isTakenBack(verdict),
  );
  const authors = (messages: Message[]) => [
    ...new Set(messages.flatMap((verdict) => actingAs(mesh, request, writerOf(verdict), blockers))),
  ];
  const counted = approvals.filter((approval) => carriesWeight(mesh, approval));
  const approvers = authors(counted);
  const holders = holdersOf(mesh, "review");
  return {
    request,
    withdrawn: endingOf(mesh, request) !== undefined,
    required: [...new Set([...askedBy(request), ...blockers])],
    blockers,
    approvals: counted,
    approvers,
    distrusted: authors(approvals).filter((id) => !approvers.includes(id)),
    needsOneOf: ableHolders(holders, owners).some((id) => counted.some(({ author }) => author === id)) ? [] : holders,
  };
}

/** The required reviewers whose approval is missing. */
export const awaited = ({ required, approvers }: Review): string[] => required.filter((id) => !approvers.includes(id));

/** Whether an approval is its blocker's later word. */
export const settles = (approval: Message, block: Block): boolean =>
  mayEnd(writerOf(approval), block) && approval.author === block.author && follows(approval, block);
