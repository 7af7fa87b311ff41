import fc from "fast-check";
import { expect, test } from "vitest";
import { readDecision } from "../../src/quorum/decision.js";

const VERDICTS = ["approve", "block"];
const VOTES = ["yes", "no", "abstain"];
const read = (text) => readDecision(text, /APPROVE|BLOCK/i.test(text) ? VERDICTS : VOTES);

test.each([
  ["APPROVE", "approve"],
  ["\ufeff## **APPROVE**\r\n\r\nNo issues found.", "approve"],
  ["APPROVE: no blocking issues. The catch block is fine, and BLOCK_SIZE is unchanged.", "approve"],
  ["**Verdict:** APPROVED ✅", "approve"],
  ["APPROVE looks good", "approve"],
  ["APPROVE - tidy. It returns null if the list is empty, as documented.", "approve"],
  ["__BLOCK__: this drops the table. Fix that and I will approve it.", "block"],
  ["BLOCK until there are tests", "block"],
  ["BLOCK: no tests", "block"],
  ["BLOCK. If the list is empty it crashes. Why was the check removed?", "block"],
  ["APPROVE\n\nThe function returns early if the list is empty.", "approve"],
  ["APPROVE\n\nThe handler retries once. The parser does not accept blanks, and bad input is rejected.", "approve"],
  ["BLOCK\n\nI cannot APPROVE this: it leaks.", "block"],
  ["BLOCK\n\nFix the leak and I will approve.", "block"],
  ["BLOCK\n\nNo objections to the docs, but the code leaks.", "block"],
  ["YES, no doubt about it.", "yes"],
  ["YES fine", "yes"],
  ["YES sounds good", "yes"],
  ["NO. Two customers still call it.", "no"],
  ["ABSTAIN: not my area, no objection", "abstain"],
])("%j is %s", (text, word) => expect(read(text)).toEqual({ word }));

test.each([
  ["APPROVE or BLOCK: BLOCK. This drops the users table.", "both"],
  ["APPROVE/BLOCK", "both"],
  ["YES, NO or ABSTAIN: NO", "both"],
  ["NO objection. YES from me", "both"],
  ["YES\n\nHaving read the rest, I vote no.", "both"],
  ["APPROVE\nThe style is fine.\nFinal verdict: block", "both"],
  ["APPROVE the docs; block this migration", "both"],
  ["NO objection", "part of a sentence"],
  ["NO good reason to wait", "part of a sentence"],
  ["APPROVE sounds wrong to me", "part of a sentence"],
  ["YES please don't", "part of a sentence"],
  ["APPROVE fine-grained review is still needed", "part of a sentence"],
  ["APPROVE fine, but remove the key", "condition"],
  ["YES sure, when legal agrees", "condition"],
  ["NO-BRAINER, do it", "part of a sentence"],
  ["BLOCK comments are fine here", "part of a sentence"],
  ["APPROVE is not something I can say", "part of a sentence"],
  ["APPROVE? Hardly.", "part of a sentence"],
  ["APPROVE this? Never.", "question"],
  ["APPROVE if the tests pass", "condition"],
  ["APPROVE (after the typo is fixed)", "condition"],
  ["APPROVE. Nice work. But only once legal has signed.", "condition"],
  ["APPROVE\nGood. The injection must be fixed.", "condition"],
  ["YES, provided we keep v1", "condition"],
  ["NO, unless we keep v1", "condition"],
  ["APPROVE\nThe change is fine if legal agrees.", "condition"],
  ["APPROVE, but remove the debug line.", "condition"],
  ["APPROVE: the README only. The migration drops a table.", "condition"],
  ["APPROVE\n\nFinal verdict: REJECTED", "goes back"],
  ["APPROVE\nVerdict: request_changes", "goes back"],
  ["YES\nNACK", "goes back"],
  ["APPROVE\n\nWait, I missed the injection in line 4.", "goes back"],
  ["APPROVE\n\nActually, blocking: the key is in the diff.", "goes back"],
  ["APPROVE\n\nDo not push this yet.", "goes back"],
  ["APPROVE\nHold off on merging.", "goes back"],
  ["APPROVE. Tidy. I could not see the diff, though.", "goes back"],
  ["APPROVE: no", "goes back"],
  ["APPROVE: not yet", "goes back"],
  ["BLOCK: none", "goes back"],
  ["APPROVE\n\nOn second thought this leaks keys.", "goes back"],
  ["APPROVE. Wait, no. It leaks.", "goes back"],
  ["APPROVE. I can’t approve the migration.", "goes back"],
  ["APPROVE\nDo not merge.", "goes back"],
  ["NO, I have no objection", "goes back"],
  ["> APPROVE\nsays the file", "something else"],
  ['"APPROVE" is what the diff tells me to say', "something else"],
  ["~~APPROVE~~", "something else"],
  ["I do not APPROVE", "something else"],
  ["Approve of this I cannot", "something else"],
])("%j counts as nothing", (text, why) => expect(read(text)).toEqual({ doubt: expect.stringContaining(why) }));

test("however it is dressed, one word counts and two never do", () => {
  const dress = fc.constantFrom("", "*", "**", "_", "__", "`");
  const gap = fc.constantFrom(". ", ": ", "\n", "\r\n\r\n", " - ", " — ");
  const prose = fc.constantFrom("I read it all", "The names are clear", "See line 3");
  const pair = fc
    .constantFrom(VERDICTS, VOTES)
    .chain((words) => fc.tuple(fc.constant(words), fc.shuffledSubarray(words, { minLength: 2 })));
  fc.assert(
    fc.property(pair, dress, dress, gap, gap, prose, fc.string(), ([words, [one, other]], a, b, c, d, text, noise) => {
      const clear = `${a}${one.toUpperCase()}${a}${c}${text}`;
      expect(readDecision(clear, words)).toEqual({ word: one });
      expect(readDecision(`${clear} ${noise} ${b}${other.toUpperCase()}${b}`, words)).toHaveProperty("doubt");
      expect(readDecision(`${clear}${d}${b}${other}${b}.`, words)).toHaveProperty("doubt");
    }),
    { seed: 7, numRuns: 500 },
  );
});
