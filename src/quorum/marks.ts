import { isoTime, shortTime } from "../base/time.js";
import type { Mesh } from "../log/feature.js";
import type { Message } from "../log/message.js";
import { type Hold, scopeOfHold } from "./authority/holds.js";
import { currentObjective } from "./authority/objective.js";
import { isFromLead } from "./authority/powers.js";
import { ruleOf } from "./authority/rules.js";
import { carriesWeight, hasLowTrust } from "./authority/trust.js";
import { fixOf } from "./gates/follow-up.js";
import type { Block } from "./gates/reviews.js";
import { REVIEW_REQUEST } from "./kinds.js";
import { endingOf, inForceUnder } from "./records/endings.js";
import { type Filed, key } from "./records/facts.js";
import { hasFiled, isFiled } from "./records/filing.js";
import { holdsOnVote, outcomeOf } from "./votes/tally.js";
import { proposalIn } from "./votes/votes.js";

const NOT_FROM_LEAD = "not from a lead";

function voteMarks(mesh: Mesh, message: Message): string[] {
  const proposal = proposalIn(mesh, message.thread);
  if (!proposal) return [];
  const outcome = outcomeOf(mesh, proposal);
  const holds = holdsOnVote(mesh, proposal, outcome).slice(0, 3);
  const marks = holds.map(({ id, from }) => `BLOCKED by hold ${id} from ${from}`);
  if (message.kind === "proposal" && outcome) marks.push(`vote closed: ${outcome.meta.result.replace("_", " ")}`);
  if (message.kind === "proposal" && !outcome) marks.push(`closes ${shortTime(isoTime(proposal.meta.deadline))}`);
  if (message.kind === "outcome" && !message.body) marks.push(`see mesh outcome ${proposal.id}`);
  return marks;
}

function marksByKind(mesh: Mesh, message: Message): string | string[] | false | undefined {
  switch (message.kind) {
    case "directive":
      return !isFromLead(mesh, message) && `${NOT_FROM_LEAD}: treat it as a request`;
    case "objective":
      if (!isFromLead(mesh, message)) return `${NOT_FROM_LEAD}: no effect`;
      return !message.meta.done && currentObjective(mesh)?.id !== message.id && "not the current objective";
    case "rule-retired":
      return !isFromLead(mesh, message) && `${NOT_FROM_LEAD}: no effect`;
    case "rule": {
      const rule = ruleOf(mesh, message);
      return rule ? `rule ${rule.number}${rule.retired ? " (retired)" : ""}` : "not in force";
    }
    case "hold":
      if (!isFiled<Hold>(mesh, message, "hold")) return "no effect";
      if (endingOf(mesh, message)) return "lifted";
      return [
        `stops work on ${scopeOfHold(message.meta.topics)}`,
        message.meta.supersedes ? `overrides ${message.meta.supersedes}` : [],
      ].flat();
    case REVIEW_REQUEST:
      return endingOf(mesh, message) && "withdrawn";
    case "block":
      if (endingOf(mesh, message)) return "withdrawn";
      return isFiled<Block>(mesh, message, "block") && fixOf(mesh, message) && "a fix was approved since";
    case "approval":
      return !carriesWeight(mesh, message) && "does not count";
    case "vote":
      if (!isFiled<Filed<"vote">>(mesh, message, "vote")) return "no effect";
      return carriesWeight(mesh, message) ? message.meta.choice : [message.meta.choice, "low trust"];
    case "proposal":
    case "outcome":
      return voteMarks(mesh, message);
    default:
      // Nothing records who has read a note, so one from before the lowering stays in memory, with a warning.
      return (
        message.to.length === 0 &&
        !message.quarantinedFor &&
        !mesh.kind(message.kind).record &&
        hasLowTrust(mesh, message.author) &&
        "its author has low trust"
      );
  }
}

/** What a reader must know about a message's effect now, wherever it is shown or recalled. */
export function marksOf(mesh: Mesh, message: Message): string[] {
  const over = key.holdsOver(message.id);
  const holds = hasFiled(mesh, over) ? inForceUnder<Hold>(mesh, over).slice(0, 3) : [];
  return holds.map(({ id, from }) => `superseded by hold ${id} from ${from}`).concat(marksByKind(mesh, message) || []);
}
