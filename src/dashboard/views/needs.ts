import { oneLine } from "../../base/text.js";
import { catchUp } from "../../log/deadlines.js";
import type { Mesh } from "../../log/feature.js";
import { meshNames } from "../../log/meshes.js";
import { type Message, OPERATOR } from "../../log/message.js";
import { findMessage, messageAt } from "../../log/read.js";
import type { KeptBack } from "../../log/revisions.js";
import { type Head, type Sieve, sift } from "../../log/sifting.js";
import { deliveryTo } from "../../mail/deliveries.js";
import { present } from "../../mail/present.js";
import { sieveFields } from "../../operations/choosing.js";
import { choice, count, messageId, optional } from "../../operations/fields.js";
import { holdFinder } from "../../quorum/authority/holds.js";
import { currentObjective } from "../../quorum/authority/objective.js";
import { type ReviewView, viewReview } from "../../quorum/gates/review-list.js";
import type { Request } from "../../quorum/gates/reviews.js";
import { REVIEW_REQUEST } from "../../quorum/kinds.js";
import { isFiled } from "../../quorum/records/filing.js";
import { type VoteView, viewVote } from "../../quorum/votes/summary.js";
import { proposalIn } from "../../quorum/votes/votes.js";
import { describeTask } from "../../work/tasks/list.js";
import { LIST_MESSAGES, SECTION_MESSAGES } from "../limits.js";
import { type Entry, entry } from "./entry.js";
import { countOf, pilesOf, type Section, sections } from "./piles.js";
import { view } from "./view.js";

/** One thing that waits. */
export interface Item extends Entry {
  /** The operator owes an answer. */
  owed: boolean;
  review?: ReviewView;
  vote?: VoteView;
}

function itemOf(mesh: Mesh, message: Message, holdsOver = holdFinder(mesh)): Item {
  const proposal = message.kind === "outcome" ? proposalIn(mesh, message.thread) : undefined;
  return {
    ...entry(mesh, message),
    owed: deliveryTo(mesh, message.n, OPERATOR)?.open === 1,
    review: isFiled<Request>(mesh, message, REVIEW_REQUEST)
      ? viewReview(mesh, message, OPERATOR, false, holdsOver)
      : undefined,
    vote: proposal && viewVote(mesh, proposal),
  };
}

/** Each sender's messages, the largest pile first. */
function bySender<H extends Head>(heads: H[]): [H, ...H[]][] {
  const piles = new Map<string, [H, ...H[]]>();
  for (const head of heads) if (!piles.get(head.author)?.push(head)) piles.set(head.author, [head]);
  return [...piles.values()].sort((a, b) => b.length - a.length);
}

const groupsIn = (quarantine: KeptBack[]) =>
  bySender(quarantine)
    .filter((pile) => pile.length > 1)
    .slice(0, SECTION_MESSAGES)
    .map((pile) => ({
      id: pile[0].author,
      from: pile[0].from,
      count: pile.length,
      reasons: [...new Set(pile.map(({ reason }) => reason))],
      /** The newest, so that a decision on the group leaves out what arrives unseen. */
      last: pile.at(-1)?.id,
    }));

const forEachSection = <T>(make: (section: Section) => T) =>
  Object.fromEntries(sections.map((section) => [section, make(section)])) as Record<Section, T>;

function gather(mesh: Mesh, sieve: Sieve, only: Section | undefined, before: number) {
  const piles = pilesOf(mesh);
  const found = forEachSection((section) => sift<Head>(mesh, piles[section], sieve));
  // A page that has been cleared gives way to the one before it.
  const start = only
    ? Math.min(before, Math.max(0, Math.ceil(found[only].length / LIST_MESSAGES) - 1) * LIST_MESSAGES)
    : 0;
  const shown = (section: Section) => {
    if (only) return section === only ? found[section].slice(start, start + LIST_MESSAGES) : [];
    // Quorum lists the holds from here.
    return found[section].slice(0, section === "urgent" || section === "holds" ? LIST_MESSAGES : SECTION_MESSAGES);
  };
  const holdsOver = holdFinder(mesh);
  const items = forEachSection((section) =>
    section === "overdue" ? [] : shown(section).map(({ n }) => itemOf(mesh, messageAt(mesh, n), holdsOver)),
  );
  const overdue = new Set(shown("overdue"));
  const objective = currentObjective(mesh);
  return {
    objective: objective && entry(mesh, objective),
    ...items,
    overdue: piles.overdue
      .filter((head) => overdue.has(head))
      .map(({ task }) => ({
        ...describeTask(mesh, task),
        attachments: present(mesh, task.root, OPERATOR).attachments,
      })),
    counts: forEachSection((section) => found[section].length),
    before: start,
    groups: groupsIn(found.quarantine as KeptBack[]),
    /** These two are of all that waits, whatever is filtered out. */
    total: countOf(piles),
    senders: [...new Set(sections.flatMap((section) => piles[section].map(({ from }) => from)))].sort(),
  };
}

function glanceAt(mesh: Mesh) {
  catchUp(mesh);
  const piles = mesh.store.read(() => pilesOf(mesh));
  const urgent = piles.urgent.slice(0, 3).map(({ n }) => entry(mesh, messageAt(mesh, n)));
  return {
    id: mesh.name,
    total: countOf(piles),
    urgent_count: piles.urgent.length,
    urgent: urgent.map(({ id, from, text }) => ({ id, from, text: oneLine(text) })),
  };
}

/** All that waits for the operator, and how much in each other mesh. Looking at it marks nothing as read. */
export const needs = view(
  "needs",
  "operator",
  {
    ...sieveFields(),
    only: optional(choice(sections, "One section, a page at a time")),
    before: optional(count("How many of it come before this page", 0)),
  },
  ({ only, before = 0, ...sieve }, { mesh, open }) => ({
    ...mesh.store.read(() => gather(mesh, sieve, only, before)),
    elsewhere: meshNames(mesh.store)
      .filter((name) => name !== mesh.name)
      .map((name) => glanceAt(open(name)))
      .filter(({ total }) => total > 0),
  }),
);

/** One message as Needs you would show it, whether or not it waits. */
export const item = view("item", "operator", { id: messageId() }, ({ id }, { mesh }) =>
  itemOf(mesh, findMessage(mesh, id, OPERATOR)),
);
