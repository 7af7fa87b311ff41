import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../helpers/until.js";
import { shopWithWorktrees } from "../team/shop.js";
import { arrival, HOUR, linesIn, team } from "./helpers.js";

const give = async (boss, to, text, more = {}) => (await boss.lib.dispatch({ text, to, queue: true, ...more })).id;

test("wait prints every result once, in few words, and leaves none in the inbox", async () => {
  const { boss, worker } = await team("boss", "a", "b", "c");
  const ids = [];
  for (const name of ["a", "b", "c"]) {
    await worker(name, `cat >/dev/null; echo "Result of ${name}."`);
    ids.push(await give(boss, name, `Part ${name}`));
  }
  const printed = await boss.ok("wait", ...ids);
  expect(printed).toMatch(/done\n.*from peer a]\n> Result of a\..*Result of b.*Result of c/s);
  expect(printed.length).toBeLessThan(300);
  expect(await boss.lib.inbox()).toEqual([]);
  expect(await boss.json("wait", ids[1].slice(0, 8))).toMatchObject([
    { id: ids[1], status: "done", answer: "Result of b." },
  ]);
});

test("an early result wakes nobody while the rest are awaited, and is not lost if the wait is killed", async () => {
  const { boss, a, b, world, listen, now } = await team("boss", "a", "b");
  const [one, two] = [await give(boss, "a", "One"), await give(boss, "b", "Two")];
  const monitor = await listen("boss");
  const waiting = boss.start("wait", one, two);
  await until("the wait to begin", () => world.domain().store.all("SELECT 1 FROM askers").length === 2);
  await a.lib.reply({ id: one, text: "First result." });
  await b.lib.send({ text: "Unrelated news", to: "boss" });
  await until("the other mail", () => monitor.stdout.includes("Unrelated news"));
  expect(monitor.stdout).not.toContain("First result");
  waiting.child.kill("SIGKILL");
  const later = boss.library({ now: () => now() + HOUR });
  expect(await later.read()).toContainEqual(expect.objectContaining({ text: "First result." }));
});

test("wait exits 5 with what it has, 4 for a cancelled task, and 2 for what never closes", async () => {
  const { boss, a } = await team("boss", "a", "b");
  const [one, two] = [await give(boss, "a", "One"), await give(boss, "b", "Two")];
  await a.lib.reply({ id: one, text: "Finished one." });
  const late = await boss.run("wait", one, two, "--timeout", "0");
  expect([late.code, late.stdout]).toEqual([5, expect.stringMatching(`Finished one.\nStill open: mesh wait ${two}`)]);
  expect(await boss.json("wait", two, one, "--any")).toMatchObject([{ status: "open" }, { status: "done" }]);
  await boss.ok("tasks", "cancel", two);
  expect((await boss.run("wait", one, two)).code).toBe(4);
  const news = await boss.lib.send({ text: "News", to: "a" });
  expect((await boss.run("wait", news.id)).code).toBe(2);
  expect((await boss.run("wait")).code).toBe(2);
});

test("wait ends with a review, a vote and a question", async () => {
  const { boss, a } = await team("boss", "a");
  writeFileSync(join(boss.cwd, "plan.md"), "A plan.\n");
  const review = await boss.lib.reviewRequest({ text: "Look", path: "plan.md", to: "a" });
  const vote = await boss.lib.propose({ text: "Drop v1" });
  const question = await boss.lib.ask({ text: "Which port?", to: "a" });
  const waiting = boss.lib.wait({ ids: [review.id, vote.id, question.id] });
  await a.lib.reviewBlock({ id: review.id, text: "Too vague" });
  await a.lib.vote({ id: vote.id, choice: "yes", text: "Unused" });
  await a.lib.reply({ id: question.id, text: "8080" });
  expect(await waiting).toMatchObject([
    { status: "blocked", answer: expect.stringContaining("Too vague") },
    { id: vote.id, answer: expect.stringContaining("Unused") },
    { status: "answered", answer: "8080" },
  ]);
});

test("ask gathers the answers of those who are there, and queues for the rest", async () => {
  const { boss, worker } = await team("boss", "a", "b", "c");
  for (const name of ["a", "b"]) await worker(name, `cat >/dev/null; echo "${name} says so"`);
  expect((await boss.run("ask", "Which port?", "--to", "c,boss")).code).toBe(2);
  expect(await boss.lib.log({ kind: "question" })).toEqual([]);
  expect((await boss.json("ask", "Which port?", "--to", "a, b,c,a")).answers).toMatchObject([
    { to: "a", status: "answered", answer: "a says so" },
    { to: "b", status: "answered", answer: "b says so" },
    { to: "c", status: "queued" },
  ]);
  expect(await boss.lib.inbox()).toEqual([]);
});

test.each([
  ["cart", "api"],
  ["api", "cart"],
  ["cart", "docs"],
])("%s's answer is hidden from %s until it has given its own", async (first, second) => {
  const shop = await shopWithWorktrees();
  const to = [first, second].map((name) => (name === "api" ? name : `shop/${name}`));
  const { answers } = await shop.main.ask({ text: `Which queue, @${to[1]}?`, to: to.join() });
  await shop[first].reply({ id: answers[0].id, text: "The zeppelin queue." });
  const commands = [["log"], ["show", answers[0].id], ["recall", "which queue"], ["wait", answers[0].id], ["inbox"]];
  const seen = () =>
    Promise.all(commands.map(async (words) => (await shop.shells[second].ok(...words)).includes("zeppelin")));
  expect(await seen()).toEqual([false, false, false, false, false]);
  expect(await shop.shells.main.ok("log")).toContain("zeppelin");
  await shop[second].reply({ id: answers[1].id, text: "The other one." });
  expect(await seen()).toEqual([true, true, true, true, false]);
});

test("a task starts once, after all the earlier ones, and is given their results", async () => {
  const { boss, a, b, c, world, operator, pass } = await team("boss", "a", "b", "c");
  const [one, two] = [await give(boss, "a", "One"), await give(boss, "b", "Two")];
  writeFileSync(join(boss.cwd, "notes.txt"), "Notes.\n");
  const last = await give(boss, "c", "Combine them", { after: [one, two], due: "1h", attach: ["notes.txt"] });
  const first = await a.lib.reply({ id: one, text: "Schema is ready." });
  pass(2 * HOUR);
  await world.operator.ok("rebuild");
  expect(await c.lib.inbox()).toEqual([]);
  expect((await boss.lib.tasks()).at(-1)).toMatchObject({ id: last, state: "waiting", owner: "c", overdue: false });
  await b.lib.reply({ id: two, text: "Client is ready." });
  await world.operator.ok("tick");
  expect(await c.lib.inbox()).toMatchObject([
    {
      thread: last,
      text: expect.stringMatching(/^Combine them.*> Schema is ready.*> Client is ready/s),
      attachments: [{ path: expect.any(String) }],
    },
  ]);
  await operator.forget({ id: first.id });
  expect(JSON.stringify(await c.lib.inbox())).not.toContain("Schema is ready");
  await c.lib.reply({ id: last, text: "Combined." });
  expect(await boss.lib.wait({ ids: [last] })).toMatchObject([{ status: "done", answer: "Combined." }]);
});

test("dispatch --after --wait runs workers in order, and gives the last result", async () => {
  const { boss, world, worker } = await team("boss", "a", "b");
  const runs = join(world.dir, "runs");
  await worker("a", `cat >/dev/null; echo a >>${runs}; echo "Port 4711."`);
  await worker("b", `echo b >>${runs}; grep -o "Port 4711"`);
  const one = await give(boss, "a", "Choose a port");
  const done = await boss.json("dispatch", "Use it", "--to", "b", "--after", one, "--wait", "1m");
  expect(done).toMatchObject({ assigned_to: "b", status: "done", answer: "Port 4711" });
  expect(linesIn(runs)).toEqual(["a", "b"]);
  expect(await boss.ok("dispatch", "Again", "--to", "b", "--after", one, "--wait", "1m")).toContain("> Port 4711");
});

test.each(["failed", "was cancelled"])(
  "a task that %s stops the chain after it, and the sender is told",
  async (how) => {
    const { boss, b, other, worker } = await team("boss", "a", "b", "other");
    const one = await give(boss, "a", "One");
    const two = await give(other, "b", "Two", { after: one });
    const three = await give(other, "b", "Three", { after: two });
    if (how === "failed") await worker("a", "exit 1");
    else await boss.ok("tasks", "cancel", one);
    await boss.ok("tick");
    await arrival(other.lib, "resolved", new RegExp(`${two} .*never started: task ${one} ${how}`));
    await arrival(other.lib, "resolved", new RegExp(`${three} .*never started`));
    expect(await b.lib.inbox()).toEqual([]);
    const waited = await boss.run("wait", one, three);
    expect([waited.code, waited.stdout]).toEqual([4, expect.stringContaining(`${one} ${how.replace("was ", "")}`)]);
    await expect(give(boss, "b", "Four", { after: one })).rejects.toThrow(how);
  },
);

test("a waiting task can be cancelled, and a hold keeps it back until it is lifted", async () => {
  const { boss, a, b, operator } = await team("boss", "a", "b");
  const one = await give(boss, "a", "One");
  await boss.ok("tasks", "cancel", await give(boss, "b", "Dropped", { after: one }));
  await give(boss, "b", "Kept", { after: one });
  const hold = await operator.hold({ text: "Freeze" });
  await a.lib.reply({ id: one, text: "Finished." });
  const tasks = async () => (await b.lib.inbox()).filter(({ kind }) => kind === "task");
  expect(await tasks()).toEqual([]);
  expect(await boss.ok("tasks")).toContain(`stopped by hold ${hold.id}`);
  await operator.lift({ id: hold.id, text: "Thawed" });
  expect(await tasks()).toMatchObject([{ text: expect.stringMatching(/^Kept/) }]);
});
