import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fakeSession } from "../clients/fake-session.js";
import { until } from "../helpers/until.js";
import { inboxOf, shopWithWorktrees } from "./shop.js";

const request = async (agent, ...to) => (await agent.reviewRequest({ text: "Look", path: "plan.md", to })).id;
const gate = (shell) => shell.run("gate", "--path", "plan.md");

test.each([
  ["main", "cart", "shop/cart"],
  ["cart", "main", "shop/main"],
  ["main", "cart", "shop"],
  ["cart", "docs", "shop"],
])("%s's work is approved by %s, asked as %s, and never by itself", async (author, reviewer, address) => {
  const team = await shopWithWorktrees();
  await expect(request(team[author], `shop/${author}`)).rejects.toThrow("nobody approves their own");
  const id = await request(team[author], address);
  await expect(team[author].reviewApprove({ id, text: "Mine" })).rejects.toThrow("their own work");
  if (address !== "shop") await expect(team.docs.reviewApprove({ id, text: "Fine" })).rejects.toThrow("not you");
  expect((await gate(team.shells[author])).code).not.toBe(0);
  await team[reviewer].reviewApprove({ id, text: "Fine" });
  expect(await inboxOf(team[reviewer])).toEqual([]);
  expect((await gate(team.shells[author])).code).toBe(0);
});

test("a sibling's block is lifted by nobody else, and binds the next version", async () => {
  const { main, cart, docs, shells } = await shopWithWorktrees();
  const block = await main.reviewBlock({ id: await request(cart, "shop/main"), text: "Wrong price" });
  for (const other of [cart, docs]) await expect(other.reviewWithdraw({ id: block.id })).rejects.toThrow("shop/main");
  expect(await shells.docs.ok("review", "show", block.review)).toMatch(
    /from shop\/cart: .*blocked by shop\/main .*\nshop\/main: block/,
  );
  writeFileSync(join(shells.cart.cwd, "plan.md"), "Sell better things.\n");
  const id = await request(cart, "shop/docs");
  await docs.reviewApprove({ id, text: "Fine" });
  expect((await gate(shells.cart)).stdout).toContain("shop/main");
  await main.reviewApprove({ id, text: "Fixed" });
  expect((await gate(shells.cart)).code).toBe(0);
});

test("an agent does not approve over its sibling's block of another project's work by accident", async () => {
  const { main, cart, api, shells } = await shopWithWorktrees();
  writeFileSync(join(shells.api.cwd, "plan.md"), "Serve things.\n");
  const block = await cart.reviewBlock({ id: await request(api, "shop/cart"), text: "Insecure" });
  expect((await shells.api.run("gate", "--path", "plan.md", "--json")).stdout).not.toContain("unavailable");
  const id = await request(api, "shop/main");
  await expect(main.reviewApprove({ id, text: "Fine" })).rejects.toThrow(`mesh review withdraw ${block.id}`);
  expect((await gate(shells.api)).code).toBe(6);
});

test("the review power is not satisfied from inside the author's project", async () => {
  const { world, main, cart, api, shells } = await shopWithWorktrees();
  await world.operator.ok("grant", "shop", "review");
  const id = await request(cart, "shop/main");
  await main.reviewApprove({ id, text: "Fine" });
  expect((await gate(shells.cart)).stdout).toContain("only its author's project has that power");
  await world.operator.ok("grant", "api", "review");
  await api.reviewApprove({ id, text: "Fine too" });
  expect((await gate(shells.cart)).code).toBe(0);

  writeFileSync(join(shells.api.cwd, "plan.md"), "Serve things.\n");
  await cart.reviewApprove({ id: await request(api, "shop"), text: "Fine" });
  expect((await gate(shells.api)).code).toBe(0);
});

test("a project has one vote, and one standing", async () => {
  const { world, main, cart, docs, api } = await shopWithWorktrees();
  await world.join("web");
  const { id } = await api.propose({ text: "Drop v1" });
  await cart.vote({ id, choice: "yes", text: "Unused" });
  await docs.vote({ id, choice: "no", text: "Documented" });
  expect(await api.voteList()).toMatchObject([{ tally: { yes: 0, no: 1 }, silent: ["web"] }]);
  const own = await cart.propose({ text: "Add coupons" });
  await expect(main.vote({ id: own.id, choice: "yes", text: "Ours" })).rejects.toThrow("your own proposal");
  await world.operator.ok("trust", "shop", "low");
  expect(await cart.send({ text: "News", to: ["api"] })).toMatchObject({ status: "quarantined" });
});

test.each(["shop/cart", "shop"])("a task for %s is done by a sibling, and its result comes back", async (to) => {
  const { main, cart, docs } = await shopWithWorktrees();
  const { id } = await main.dispatch({ text: "Add totals", to, queue: true });
  expect(await cart.read()).toMatchObject([{ id }]);
  expect(await main.tasks()).toMatchObject([{ from_address: "shop/main", owner_address: "shop/cart", state: "taken" }]);
  expect((await main.ps()).filter(({ task }) => task)).toMatchObject([{ address: "shop/cart", task: id }]);
  expect(await docs.tasks({ mine: true })).toEqual([]);
  await main.reply({ id, text: "With tax" });
  expect([await inboxOf(cart), await inboxOf(docs)]).toEqual([["Add totals", "With tax"], []]);
  await cart.reply({ id, text: "Totals are in cart.ts" });
  expect([await main.tasks(), await inboxOf(main)]).toEqual([[], ["Totals are in cart.ts"]]);
});

async function withSessions() {
  const team = await shopWithWorktrees();
  const settings = team.world.outside.library();
  await settings.setup({ client: "claude-code" });
  if (!team.world.up) await settings.configSet({ key: "up.auto", value: "off" });
  async function open(id, where, source = "startup") {
    const session = fakeSession(team.world, { client: "claude-code", id, cwd: team.shells[where].cwd });
    const address = /Your own address is (\S+)\./.exec(await session.text("SessionStart", { source }))?.[1];
    return { ...session, address, shell: team.shells[where].with({ CLAUDE_CODE_SESSION_ID: id }) };
  }
  return { ...team, open };
}

test("a second session in a folder has its own address, which survives /clear and resuming", async () => {
  const { open, api, world, shells } = await withSessions();
  const [first, second] = [await open("one", "main"), await open("two", "main")];
  expect([first.address, second.address]).toEqual(["shop/main", "shop/main-2"]);
  await first.shell.ok("claim", "plan.md");
  expect((await second.shell.run("claim", "plan.md")).stderr).toContain("claimed by shop/main");
  await api.send({ text: "For the second", to: ["shop/main-2"] });
  expect(await first.startsNode("UserPromptSubmit")).toBe(false);
  await first.fire("SessionEnd");
  await second.fire("SessionEnd");
  const resumed = await open("two", "main", "resume");
  expect(resumed.address).toBe("shop/main-2");
  expect(await resumed.shell.ok("inbox")).toContain("For the second");
  await resumed.fire("SessionEnd");
  const cleared = await open("three", "main", "clear");
  expect(cleared.address).toBe("shop/main-2");
  await cleared.fire("SessionEnd");
  expect(await shells.main.json("inbox")).toEqual([]);
  const later = world.folder("shop").library({ now: () => Date.now() + 16 * 60_000 });
  expect(await inboxOf(later)).toEqual(["For the second"]);
});

test("mail to the project wakes one idle agent, and not the busy one or the sender", async () => {
  const { open, api } = await withSessions();
  const [main, cart, docs] = [await open("m", "main"), await open("c", "cart"), await open("d", "docs")];
  await main.fire("UserPromptSubmit", { prompt: "Work" });
  const waiters = [main, cart, docs].map((session) => session.arm());
  const isArmed = (session) => session.flags().some((flag) => flag.startsWith("waiter."));
  await until("the waiters", () => [main, cart, docs].every(isArmed));
  await cart.shell.ok("ask", "Who knows the tax rules?", "--to", "shop", "--timeout", "0");
  expect((await waiters[2].done).code).toBe(2);
  // Its own mail wakes an agent while a sibling's wake is still on its way.
  await api.ask({ text: "Totals?", to: "shop/cart", timeout: 0 });
  expect((await waiters[1].done).code).toBe(2);
  expect(waiters[0].child.exitCode).toBeNull();
  expect(await cart.text("UserPromptSubmit")).not.toContain("tax rules");
  expect(await docs.text("UserPromptSubmit")).toContain("tax rules");
  expect(await main.text("Stop")).toBe("");
});

test("each agent has its own words and tokens, and a task's giver sees only the agent that took it", async () => {
  const { open, world, shells, api, docs } = await withSessions();
  const transcripts = join(world.home, ".claude/projects/here");
  mkdirSync(transcripts, { recursive: true });
  const ids = { main: randomUUID(), cart: randomUUID() };
  function say(where, text, input_tokens) {
    const message = { id: randomUUID(), content: [{ type: "text", text }], usage: { input_tokens } };
    const line = { type: "assistant", message, cwd: realpathSync(shells[where].cwd), timestamp: new Date() };
    appendFileSync(join(transcripts, `${ids[where]}.jsonl`), `${JSON.stringify(line)}\n`);
  }
  const [, cart] = [await open(ids.main, "main"), await open(ids.cart, "cart")];
  const { id } = await api.dispatch({ text: "Add totals", to: "shop", queue: true });
  await cart.shell.ok("read");
  say("cart", "On the totals", 5);
  say("main", "Private", 7);
  const seen = async (viewer, target) => (await viewer.peek({ target })).map(({ text }) => text);
  for (const target of [id, "shop", "shop/cart"]) expect(await seen(api, target)).toEqual(["On the totals"]);
  await expect(seen(api, "shop/main")).rejects.toThrow("Only the operator");
  expect([await seen(docs, "shop/main"), await seen(docs, "shop/cart")]).toEqual([["Private"], ["On the totals"]]);
  expect((await docs.ps()).filter(({ tokens }) => tokens)).toMatchObject([
    { address: "shop/main", tokens: 7 },
    { address: "shop/cart", tokens: 5 },
  ]);
  await cart.shell.ok("reply", id, "Totals are in cart.ts");
  expect(await api.tasks({ all: true })).toMatchObject([{ state: "done" }]);
});

test("a task moves to the first agent alone, and from it back to the project", async () => {
  const { main, cart, docs, api } = await shopWithWorktrees();
  const { id } = await api.dispatch({ text: "Add totals", to: "shop/cart", queue: true });
  expect(await api.tasksMove({ id, to: "shop/main" })).toMatchObject({ owner: "shop/main" });
  expect([await inboxOf(main), await inboxOf(cart), await inboxOf(docs)]).toEqual([["Add totals"], [], []]);
  expect(await api.tasksMove({ id, to: "shop" })).toMatchObject({ owner: "shop" });
  expect(await inboxOf(docs)).toEqual(["Add totals"]);
  const own = await main.dispatch({ text: "Add tax", to: "shop/cart", queue: true });
  await expect(main.tasksMove({ id: own.id, to: "shop/main" })).rejects.toThrow("its dispatcher");
});

test("--as lets no shell approve its own checkout's work, as the reviewer or by asking in another's name", async () => {
  const { main, cart, shells } = await shopWithWorktrees();
  const posing = (as) => shells.cart.library({ as });
  const id = await request(cart, "shop/main,api");
  await expect(posing("shop/main").reviewApprove({ id, text: "Mine" })).rejects.toThrow("its author's folder");
  const asApi = ["review", "approve", id, "Fine", "--as", "api"];
  expect((await shells.cart.with({ CLAUDECODE: "1" }).run(...asApi)).stderr).toContain("their own work");
  // A person acts for any of their projects, from anywhere.
  await shells.cart.ok(...asApi);
  await main.reviewApprove({ id, text: "Fine" });
  expect((await gate(shells.cart)).code).toBe(0);

  writeFileSync(join(shells.cart.cwd, "plan.md"), "Sell more things.\n");
  const borrowed = await request(posing("shop/docs"), "shop/cart");
  await expect(cart.reviewApprove({ id: borrowed, text: "Mine" })).rejects.toThrow("their own work");
});

test("a session that is resumed as another agent still cannot approve its own work", async () => {
  const { open, shells } = await withSessions();
  const author = await open("one", "cart");
  const { id } = await author.shell.json("review", "request", "Look", "--path", "plan.md", "--to", "shop");
  await author.fire("SessionEnd");
  await open("two", "cart");
  const resumed = await open("one", "cart", "resume");
  expect(resumed.address).toBe("shop/cart-2");
  expect((await resumed.shell.run("review", "approve", id, "Mine")).stderr).toContain("their own work");
  expect((await gate(shells.cart)).code).toBe(6);
  await (await open("three", "docs")).shell.ok("review", "approve", id, "Fine");
  expect((await gate(shells.cart)).code).toBe(0);
});
