// Reads a verdict or vote out of a model's prose. Every doubt gives no decision: that costs one more request, whereas
// a wrong one publishes what the reviewer refused.

export type Word = "approve" | "block" | "yes" | "no" | "abstain";

/** The decision, or why there is none, as in "its answer asks a question". */
export type Reading<W extends Word> = { word: W } | { doubt: string };

const anyOf = (phrases: string) => `(?:${phrases.trim().split(/,\s+/).join("|")})`;
const holding = (phrases: string) => new RegExp(`\\b${anyOf(phrases)}\\b`, "i");

const LABEL = /^(?:(?:my|final|review) ){0,2}(?:verdict|vote|decision|answer) ?[:\-–—]\s*/i;

/** What may follow the word. Anything else can make it part of a sentence, as in "NO objection". */
const STANDS_ALONE = new RegExp(
  `^(?: ?(?:$|[\\n.:!,;(–—\\p{Extended_Pictographic}]|-\\s)| ${anyOf("because, since, from me, looks, lgtm, thanks, this, it, the, i, we, until, unless")}\\b)`,
  "iu",
);

/** A clause that only seconds a consent, and adds nothing. One that goes on may reverse it, as in "YES please don't". */
const SECONDED = new RegExp(
  `^(APPROVED?|YES) ${anyOf("(?:sounds )?(?:fine|good), ok(?:ay)?, agreed, sure, please, go ahead")}(?=$|[\\n.,;:!])`,
);

/** A form with the word as a field, as in "APPROVE: no". */
const DENIED = new RegExp(
  `^${anyOf("no, nope, not, never, none, nothing, false, n/a, denied, refused, withheld, declined, no way, (?:absolutely|definitely|certainly) not")}` +
    `(?: ?(?:$|[\\n.,;!)])| ${anyOf("yet, now, really, possible, given, granted, needed, required, necessary, warranted, this, as is, from me")}\\b)|^[❌✗✘👎]`,
  "iu",
);

const SECOND_THOUGHTS = holding(`second thoughts?, changed? my (?:mind|vote|verdict), scratch that, just kidding,
  i take (?:that|it|this) back, i (?:retract|withdraw|revoke), (?:ignore|disregard) (?:that|the above|my \\w+),
  (?:actually|wait)[,]? no(?= ?(?:$|[\\n.,;:!–—-])), correction(?=:)`);

/** Other words for a refusal, in capitals or as a clause of their own. */
const OTHER_REFUSALS = "(?:reject(?:ed)?|nack|denied|request[ _]changes|changes[ _]requested|needs[ _](?:re)?work)";
const isRefusedOtherwise = (text: string) =>
  new RegExp(`\\b${OTHER_REFUSALS.toUpperCase()}\\b`).test(text) ||
  new RegExp(`(?:^|[\\n.:] ?)${OTHER_REFUSALS} ?(?:$|[\\n.!:])`, "i").test(text);

/** Consent to a part, or with a demand. */
const PARTIAL = /^(?:but|however|partly|partially|in part)\b|\bonly ?$/i;
const UNSEEN = holding(
  `i (?:could not|couldn't|cannot|can't|did not|didn't|was unable to) (?:see|read|open|review) (?:the|this|any) (?:diff|file|content|changes?)`,
);

/** A sentence about what the code does, as in "The loop stops if the list is empty", passes no judgement. */
const DESCRIBES = /^(?:the|this|it) /i;
const JUDGES = holding(
  `fine, good, ok(?:ay)?, safe, ready, acceptable, correct, works?, approv\\w+, merg\\w+, ship\\w*, land\\w*, go(?:es)?, can, may, should, stands?, holds?, you, vote, yes`,
);

/** What a block says of the approval that it withholds. */
const WITHHELD =
  /\b(?:not|cannot|can't|won't|unable to|before i (?:can )?|(?:and|then) i(?:'ll| will| can| would)) ?approve\b|\bno objections? to [^.\n]{1,200} but\b/gi;

const OPENING_CONDITION = /^(?:(?:but|and|only) ){0,2}(?:if|when|after|assuming|provided|depending|maybe|perhaps)\b/i;
const FIRST_SENTENCE_CONDITION = holding("if, unless, once, until, provided, providing, assuming, pending, except");
const CONDITION =
  holding(`only (?:if|once|after|when), provided (?:that|you), (?:as|so) long as, on (?:the |one )?condition,
  conditional(?:ly| on| upon| approval), contingent, subject to, with (?:\\w+ )?conditions?, conditions?(?=:),
  (?:once|after|unless|until) you, (?:if|once|when|after) (?:the |all )?(?:tests?|ci) (?:pass(?:es)?|is green|are green),
  (?:must|needs? to|has to|have to) be (?:fixed|addressed|resolved), (?:fix|address|resolve)[^.\\n]{0,80} first,
  before (?:you )?(?:merg|ship|push|publish|deploy|releas)(?:e|ing)?`);

const NOT = "(?:not|never|cannot|can't|don't|won't|wouldn't|shouldn't|mustn't|unable to|refuse to)";
const I = "(?:i|we)(?:'m|'ll| am| must| will| have to| need to| hereby| now| strongly){0,2}";
const REFUSAL =
  holding(`(?<!does )${NOT} (?:yet |be |been )?(?:approved?|approving|an approval|merged?|ship(?:ped)?|accept(?:ed)?),
  (?:do not|don't) (?:push|publish|deploy|release|land), hold off, (?:this|it) is (?:not safe|unsafe),
  wait[,!] (?:i|this|there), actually[,]? (?:blocking|rejecting),
  not (?:ready|safe) (?:to|for), ${I} (?:block|reject|oppose|object|disagree|veto)(?:ing)?, ${I} (?:am )?against,
  ${I} ${NOT} (?:support|agree), changes (?:are )?(?:requested|required), request(?:ing)? changes,
  (?:should|must) be (?:blocked|rejected)`);
const CONSENT = holding(`no objections?, nothing to block, no reason to block, ${NOT} (?:object|blocking this),
  go ahead(?= ?(?:$|[\\n.!])), ${I} (?:approve|am in favou?r|support (?:it|this))(?= ?(?:$|[\\n.!]))`);

const formsOf = (word: Word) => ({ approve: "approved?", block: "block(?:ed)?" })[word as string] ?? word;

/** Without Markdown's emphasis and headings. Quotation marks, `>` and `~~` stay, since they disown what they mark. */
const plain = (text: string) =>
  text
    .normalize("NFKC")
    .replace(/\p{Cf}|\ufe0f|[*`]|(?<![\p{L}\d_])_+|(?<!_)_+(?![\p{L}\d_])/gu, "")
    .replaceAll("’", "'")
    .split(/[\r\n]+/)
    .map((line) =>
      line
        .replace(/\s+/g, " ")
        .replace(/^[#✅🚫⛔ ]+/u, "")
        .trim(),
    )
    .filter(Boolean)
    .join("\n");

/** Whether the text gives this word as an answer: in capitals anywhere, or in any case as a clause of its own. */
function gives(text: string, word: Word): boolean {
  const forms = formsOf(word);
  const inCapitals = new RegExp(`\\b${forms.toUpperCase()}\\b`);
  const before = `(?:^|[\\n.:;!,(–—-] ?|\\b(?:vote|voting|verdict|answer|say|so|but|or|it's|that's)(?: is)?(?: an?)? )`;
  const asClause = new RegExp(`${before}${forms}(?= ?(?:$|[\\n.:;!,)–—]|- )| (?:this|it|from me|until)\\b)`, "i");
  // "Non-block" is no clause.
  return inCapitals.test(text) || asClause.test(text.replace(/(?<=\w)-(?=\w)/g, ""));
}

/** `words` are the possible decisions. The answer must start with one, in capitals, and not go back on it. */
export function readDecision<W extends Word>(answer: string, words: readonly W[]): Reading<W> {
  const text = plain(answer)
    .replace(/^(?:verdict|vote|decision)\n/i, "")
    .replace(LABEL, "")
    .replace(SECONDED, "$1");
  const [first = ""] = /^[A-Z]+\b/.exec(text) ?? [];
  const word = words.find((candidate) => new RegExp(`^${formsOf(candidate).toUpperCase()}$`).test(first));
  if (!word) return { doubt: "starts with something else" };

  const rest = word === "block" ? text.slice(first.length).replace(WITHHELD, "") : text.slice(first.length);
  const reasons = rest.replace(/^[\s.:!,;(–—-]+/, "");
  const [sentence = ""] = /^[^\n.!?]*\??/.exec(reasons) ?? [];
  const isConsent = word === "approve" || word === "yes";
  const other = words.find((candidate) => candidate !== word && gives(rest, candidate));
  if (other) return { doubt: `says both ${first} and ${other.toUpperCase()}` };
  // A block that says what would end it is still a block.
  const hasOwnLine = /^\.?\n/.test(rest);
  const onlyDescribes = hasOwnLine && DESCRIBES.test(sentence) && !JUDGES.test(sentence);
  const isConditional = isConsent
    ? OPENING_CONDITION.test(reasons) ||
      (!onlyDescribes && FIRST_SENTENCE_CONDITION.test(sentence)) ||
      (!hasOwnLine && PARTIAL.test(sentence)) ||
      CONDITION.test(rest)
    : /^,? (?:only )?if\b/i.test(rest) || (word !== "block" && /^unless\b/i.test(reasons));
  if (isConditional) return { doubt: `puts a condition on ${first}` };
  if (!STANDS_ALONE.test(rest)) return { doubt: `uses ${first} as part of a sentence` };
  if ((isConsent || rest.startsWith(" ")) && sentence.endsWith("?") && !/^ ?[.!\n]/.test(rest)) {
    return { doubt: "asks a question" };
  }
  const isDenied = word !== "no" && DENIED.test(reasons);
  const isContradicted = isConsent
    ? REFUSAL.test(rest) || UNSEEN.test(rest) || isRefusedOtherwise(rest)
    : word !== "abstain" && CONSENT.test(rest);
  return isDenied || isContradicted || SECOND_THOUGHTS.test(rest) ? { doubt: `goes back on ${first}` } : { word };
}
