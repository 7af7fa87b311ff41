import { stateError, usageError } from "../../base/errors.js";
import { isoTime } from "../../base/time.js";
import { joinedNodeIds, joinedTopics } from "../../directory/nodes.js";
import { isLocal } from "../../directory/places.js";
import { nodesOf } from "../../log/agents.js";
import { append } from "../../log/append.js";
import type { Mesh } from "../../log/feature.js";
import { TEXT_STAYED } from "../../log/lasting.js";
import { type Author, type Message, OPERATOR, system } from "../../log/message.js";
import { repliesIn, selectEnvelopes } from "../../log/read.js";
import { mayShareTopic, normalTopics } from "../../log/topics.js";
import { inline } from "../../mail/frame.js";
import { REVIEW_REQUEST } from "../kinds.js";
import { endingOf, inForceUnder, mayEnd } from "../records/endings.js";
import { type Filed, key } from "../records/facts.js";
import { isFiled } from "../records/filing.js";
import { openText, topicList } from "../wording.js";
import { requirePower } from "./powers.js";
import { topicsSince } from "./successors.js";

export type Hold = Filed<"hold">;

export const holdsInForce = (mesh: Mesh): Hold[] => inForceUnder(mesh, key.holds);

/** What a piece of work touches. */
export interface Scope {
  topics?: readonly string[];
  /** Nodes whose contracts' topics count too. */
  nodes?: readonly string[];
  /** Messages that a hold may supersede by name. */
  messages?: readonly string[];
}

/** Gives the holds in force that stop work in a scope, oldest first. It reads the log once, for any number of scopes. */
export function holdFinder(mesh: Mesh): (scope: Scope) => Hold[] {
  const holds = holdsInForce(mesh).map((hold) => {
    const stopped = normalTopics(hold.meta.topics);
    const covers = (some: readonly string[]) => mayShareTopic(stopped, some);
    const ofNodes = new Map<string, boolean>();
    const coversNode = (node: string) => {
      if (!ofNodes.has(node)) ofNodes.set(node, covers(topicsSince(mesh, node, hold)));
      return ofNodes.get(node);
    };
    const stops = ({ topics = [], nodes = [], messages = [] }: Scope) =>
      stopped.length === 0 ||
      covers(topics) ||
      messages.includes(hold.meta.supersedes ?? "") ||
      nodesOf(nodes).some(coversNode);
    return { hold, stops };
  });
  return (scope) => holds.filter(({ stops }) => stops(scope)).map(({ hold }) => hold);
}

export const holdsOver = (mesh: Mesh, scope: Scope): Hold[] => holdFinder(mesh)(scope);

/** The topics of contracts, and those of tasks, reviews and proposals, by which a hold can stop something. */
export function topicsInUse(mesh: Mesh): string[] {
  const where =
    "WHERE m.mesh = ? AND m.kind IN (?, 'proposal', 'task') AND m.kind <> 'update' AND m.meta -> 'topics' NOTNULL";
  const work = selectEnvelopes(mesh, REVIEW_REQUEST, where, mesh.name, REVIEW_REQUEST).flatMap(
    ({ meta }) => meta.topics ?? [],
  );
  return normalTopics([...joinedTopics(mesh), ...work]);
}

export const scopeOfHold = (topics: readonly string[] = []): string => topicList(topics) || "the whole mesh";

/** One printable line, such as `hold k3j4… by legal on payments: "No card data in logs"`. */
export const describeHold = (hold: Hold, bytes = 300): string =>
  `hold ${hold.id} by ${hold.from} on ${scopeOfHold(hold.meta.topics)}: ${inline(openText(hold), bytes)}`;

export interface HoldView {
  id: string;
  from: string;
  from_id: string;
  text: string;
  /** Empty for the whole mesh. */
  topics: string[];
  supersedes: string | null;
  at: string;
}

export const viewHold = (hold: Hold): HoldView => ({
  id: hold.id,
  from: hold.from,
  from_id: hold.author,
  text: openText(hold),
  topics: normalTopics(hold.meta.topics),
  supersedes: hold.meta.supersedes ?? null,
  at: isoTime(hold.at),
});

const everyoneBut = (mesh: Mesh, { id }: Author) => [...joinedNodeIds(mesh), OPERATOR].filter((other) => other !== id);

export function placeHold(
  mesh: Mesh,
  author: Author,
  { text, topics = [], supersedes }: { text: string; topics?: string[]; supersedes?: Message },
): Hold {
  return mesh.store.write(() => {
    requirePower(mesh, author, "veto", "place a hold");
    const meta = { urgent: true, topics: topics.length > 0 ? topics : undefined, supersedes: supersedes?.id };
    return append(mesh, { kind: "hold", author, to: everyoneBut(mesh, author), body: { text }, meta }) as Hold;
  });
}

export function liftHold(mesh: Mesh, author: Author, hold: Message, text: string): Message {
  return mesh.store.write(() => {
    const { id } = hold;
    if (!isFiled<Hold>(mesh, hold, "hold")) throw usageError(`${id} is not a hold. \`mesh hold list\` shows them.`);
    if (!mayEnd(author.id, hold)) throw usageError(`Only its author (${hold.from}) or the operator may lift ${id}.`);
    const lift = endingOf(mesh, hold);
    if (lift) throw stateError(`Hold ${id} was already lifted by ${lift.from} (${lift.id}).`);
    const to = everyoneBut(mesh, author);
    // All are told, but only the author of the hold is woken.
    const meta = { ends: [id], cc: to.filter((other) => other !== hold.author) };
    return append(mesh, { kind: "lift", author, to, parent: hold, body: { text }, meta });
  });
}

/** A hold whose text is in quarantine still stops work, so this machine tells its own nodes in its own words. */
export function announceWithheldHold(mesh: Mesh, hold: Hold): void {
  const isOurNotice = ({ kind, machine }: Message) => kind === "notice" && machine === mesh.store.machine;
  if (hold.quarantinedFor === TEXT_STAYED || endingOf(mesh, hold) || repliesIn(mesh, hold.thread).some(isOurNotice))
    return;
  const to = hold.to.filter((id) => id === OPERATOR || isLocal(mesh, id));
  const text = `Hold ${hold.id} by ${hold.from} stands on ${scopeOfHold(hold.meta.topics)}. Its text is in quarantine.`;
  append(mesh, { kind: "notice", author: system, to, parent: hold, body: { text }, meta: { urgent: true } });
}
