import { everyAgentOf, goneWith } from "../directory/agents.js";
import { counts } from "../log/append.js";
import type { Feature, Mesh } from "../log/feature.js";
import type { Message } from "../log/message.js";
import { messageById } from "../log/read.js";
import { countIfRepeat, countRepeat } from "./authority/flood.js";
import { announceWithheldHold, type Hold } from "./authority/holds.js";
import { requirePower } from "./authority/powers.js";
import { freezeContract, inheritLowTrust } from "./authority/successors.js";
import { quarantineOutput, type TrustChange } from "./authority/trust.js";
import { briefSections, statusLines } from "./brief.js";
import { CLAIM_EXPIRY, dropClaimsOf, moveClaims, sweepClaims } from "./claims/claims.js";
import { closeReplaced } from "./gates/follow-up.js";
import { closeIfWithdrawn } from "./gates/reviewing.js";
import { isQuorumKind, quorumKinds, REVIEW_REQUEST } from "./kinds.js";
import { marksOf } from "./marks.js";
import type { Filed } from "./records/facts.js";
import { clearFiling, file, isFiled, openProposals } from "./records/filing.js";
import {
  closeIfDecided,
  eraseStaleSummary,
  proposalIn,
  reportMissedVotes,
  settleProposal,
  spareOperator,
  VOTE_DEADLINE,
} from "./votes/votes.js";

const isEnding = (kind: string) => kind === "withdrawal" || kind === "lift" || kind === "approval";
const isOfVote = (kind: string) => kind === "proposal" || kind === "vote" || kind === "outcome";

function fold(mesh: Mesh, message: Message): void {
  const { kind } = message;
  if (!isQuorumKind(kind) || !file(mesh, message)) return;
  if (kind === "proposal" || kind === "outcome") settleProposal(mesh, proposalIn(mesh, message.thread));
  if (kind === REVIEW_REQUEST) closeIfWithdrawn(mesh, message);
  if (!isEnding(kind)) return;
  for (const id of (message as Filed<"ending">).meta.ends) {
    const ended = messageById(mesh, id);
    if (ended && !isEnding(ended.kind) && counts(mesh, ended)) fold(mesh, ended);
  }
}

export const quorum: Feature = {
  kinds: quorumKinds,
  amend(mesh, draft) {
    if (draft.kind === "directive")
      requirePower(mesh, draft.author, "lead", "send a directive (--tag request is open to all)");
    if (draft.kind === "join" || draft.kind === "contract") freezeContract(mesh, draft);
    if (draft.kind === "reply") spareOperator(mesh, draft);
  },
  fold,
  reset: clearFiling,
  react(mesh, message) {
    const { kind, thread, author } = message;
    const isLowering = isFiled<TrustChange>(mesh, message, "trust") && message.meta.level === "low";
    for (const affected of isLowering ? quarantineOutput(mesh, message) : [message]) {
      if (affected.quarantinedFor && isFiled<Hold>(mesh, affected, "hold")) announceWithheldHold(mesh, affected);
    }
    if (isLowering || kind === "leave") for (const proposal of openProposals(mesh)) closeIfDecided(mesh, proposal);
    if (kind === "join") inheritLowTrust(mesh, message);
    if (kind === "join") moveClaims(mesh, author);
    if (kind === "leave") for (const { id } of everyAgentOf(mesh, author)) dropClaimsOf(mesh, id);
    const gone = goneWith(mesh, message);
    if (gone) dropClaimsOf(mesh, gone.id);
    if (kind === REVIEW_REQUEST || kind === "block") closeReplaced(mesh, message);
    if (kind === "vote") closeIfDecided(mesh, proposalIn(mesh, thread));
    if (kind === "outcome") reportMissedVotes(mesh, message);
    if (isOfVote(kind)) eraseStaleSummary(mesh, thread);
    if (!message.quarantinedFor) countIfRepeat(mesh, message);
  },
  revised(mesh, message) {
    const { kind, thread, body } = message;
    if (isEnding(kind) && counts(mesh, message)) fold(mesh, message);
    if (!body && isOfVote(kind)) eraseStaleSummary(mesh, thread);
  },
  repeated: countRepeat,
  due: {
    [VOTE_DEADLINE]: (mesh, id) => closeIfDecided(mesh, proposalIn(mesh, id)),
    [CLAIM_EXPIRY]: sweepClaims,
  },
  health: async (mesh) => (await import("./push-hook/health.js")).checkPushHooks(mesh),
  marks: marksOf,
  status: statusLines,
  brief: briefSections,
};
