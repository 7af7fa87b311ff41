import * as v from "valibot";
import { writerOf } from "../../log/agents.js";
import { type Message, OPERATOR, SYSTEM } from "../../log/message.js";
import { choices, powers, REVIEW_REQUEST, results, trustLevels } from "../kinds.js";

// What each kind must carry in its envelope to have an effect, and the keys under which it is filed. A message from
// another machine that lacks these facts is filed nowhere, so whatever is read back from the index can be relied on.

const words = () => v.array(v.string());
const whole = () => v.pipe(v.number(), v.safeInteger(), v.minValue(0), v.maxValue(8e15));

const schemas = {
  power: () => v.object({ node: v.string(), power: v.picklist(powers) }),
  trust: () => v.object({ node: v.string(), level: v.picklist(trustLevels) }),
  /** `content` is a file's SHA-256 or a commit's tree; `places` stand for its path or branch; `madeBy` are other agents whose work it is. */
  request: () => v.object({ content: v.string(), places: words(), madeBy: v.optional(words()) }),
  /** `ends` are the reviewer's own earlier blocks of this content. */
  approval: () => v.object({ content: v.string(), ends: words() }),
  /** It repeats its request's facts, and that one's clock in `since`, so as to bind even if it arrives first. */
  block: () => v.object({ content: v.string(), places: words(), since: whole() }),
  ending: () => v.object({ ends: words() }),
  hold: () => v.object({ supersedes: v.optional(v.string()) }),
  proposal: () => v.object({ deadline: whole() }),
  vote: () => v.object({ choice: v.picklist(choices), relevance: v.optional(v.picklist([0, 1, 2, 3])) }),
  /** `votes` are those that counted, and `excluded` the voters that had low trust. */
  outcome: () => v.object({ result: v.picklist(results), votes: words(), excluded: words() }),
};

type Shape = keyof typeof schemas;
type FactsOf<S extends Shape> = v.InferOutput<ReturnType<(typeof schemas)[S]>>;

/** A message whose facts have been checked. */
export type Filed<S extends Shape> = Message & { meta: FactsOf<S> };

export const key = {
  objectives: "objectives",
  rules: "rules",
  holds: "holds",
  requests: "requests",
  blocks: "blocks",
  proposals: "proposals",
  trustChanges: "trust",
  power: (power: string) => `power ${power}`,
  trust: (node: string) => `trust ${node}`,
  content: (digest: string) => `content ${digest}`,
  /** The database files these itself, by the trigger `file_request`. */
  requestsAt: (place: string) => `asked ${place}`,
  blocksAt: (place: string, author = "") => `place ${place} ${author}`,
  holdsOver: (id: string) => `over ${id}`,
  endsOf: (id: string) => `end ${id}`,
  votesOn: (id: string) => `vote ${id}`,
  outcomeOf: (id: string) => `outcome ${id}`,
};

export function keysOf({ kind, author, replyTo, meta }: Message): string[] {
  const given = <S extends Shape>(shape: S, keys: (facts: FactsOf<S>) => string[]) =>
    v.is(schemas[shape](), meta) ? keys(meta as FactsOf<S>) : [];
  switch (kind) {
    case "objective":
      return [key.objectives];
    case "rule":
      return [key.rules];
    case "grant":
    case "revoke":
      return given("power", ({ power }) => (author === OPERATOR ? [key.power(power)] : []));
    case "trust":
      return given("trust", ({ node, level }) =>
        node !== OPERATOR && node !== SYSTEM && (level === "low" || author === OPERATOR)
          ? [key.trustChanges, key.trust(node)]
          : [],
      );
    case REVIEW_REQUEST:
      return given("request", ({ content }) => [key.requests, key.content(content)]);
    case "approval":
      return given("approval", ({ content, ends }) => [key.content(content), ...ends.map(key.endsOf)]);
    case "block":
      return given("block", ({ content, places }) => [
        key.blocks,
        key.content(content),
        ...places.map((place) => key.blocksAt(place, writerOf({ author, meta }))),
      ]);
    case "rule-retired":
    case "withdrawal":
    case "lift":
      return given("ending", ({ ends }) => ends.map(key.endsOf));
    case "hold":
      return given("hold", ({ supersedes }) => (supersedes ? [key.holds, key.holdsOver(supersedes)] : [key.holds]));
    case "proposal":
      return given("proposal", () => [key.proposals]);
    case "vote":
      return given("vote", () => (replyTo ? [key.votesOn(replyTo)] : []));
    case "outcome":
      return given("outcome", () => (replyTo && author === SYSTEM ? [key.outcomeOf(replyTo)] : []));
    default:
      return [];
  }
}
