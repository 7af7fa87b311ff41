import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliCatalog } from "../../src/cli/catalog.js";
import { parseCommand } from "../../src/operations/parse.js";
import { worldWith } from "../clients/fake-session.js";
import { makeWorld, root } from "../helpers/world.js";
import { makeTeam } from "../quorum/team.js";
import { shopWithWorktrees } from "../team/shop.js";

async function pair() {
  const world = makeWorld();
  const [web, api] = [await world.join("web"), await world.join("api")];
  return { world, api, web: web.library() };
}

test("--help has the everyday commands in 1,800 bytes, in the order of use, and --all has the rest", async () => {
  const { outside } = makeWorld();
  const help = await outside.ok("--help");
  expect(Buffer.byteLength(help)).toBeLessThanOrEqual(1_800);
  const listed = Array.from(help.matchAll(/^ {2}(\w+) /gm), ([, word]) => word);
  expect(Object.keys(cliCatalog)).toEqual(expect.arrayContaining(listed));
  const order = ["join", "ask", "send", "reply", "dispatch", "spawn", "wait", "vote", "gate"];
  expect(listed.filter((word) => order.includes(word))).toEqual(order);
  expect([help, await outside.ok("help", "--all")].map((text) => text.includes("backup"))).toEqual([false, true]);
});

test("the skill teaches votes, verdicts, siblings, spawning and attachments, with commands and flags that exist", async () => {
  const skill = readFileSync(join(root, "plugin/skills/agent-mesh/SKILL.md"), "utf8");
  for (const lesson of ["mesh vote", "mesh review approve", "siblings", "mesh spawn", "--attach"])
    expect(skill).toContain(lesson);
  for (const [, line] of skill.matchAll(/`mesh (\w[^`]*)`/g)) {
    const words = line.replace(/"[^"]*"/g, "text").replace(/\\\|\w+|[[\]]/g, "");
    expect((await parseCommand(cliCatalog, words.split(" "))).operation, line).toBeDefined();
  }
});

test.each([[["inbox", "--wait"]], [["brief"]]])(
  "`inbox` and `status` do not repeat what %s printed",
  async (command) => {
    const { api, web } = await pair();
    const { id } = await web.ask({ text: "Has the table moved?", to: "api", timeout: 0 });
    expect(await api.ok(...command)).toContain("table");
    expect(await api.ok("inbox")).toBe(`[question ${id} from peer web, shown earlier: mesh show ${id}]\n`);
    expect(await api.ok("status")).toContain("Mail: 0 unread, 1 unanswered");
    expect(await api.json("inbox")).toMatchObject([{ id, text: "Has the table moved?", state: "offered" }]);
  },
);

test("a header without its words confirms nothing", async () => {
  const { ledger, asker, open } = await worldWith();
  const session = open();
  await session.fire("UserPromptSubmit");
  const shell = ledger.with({ CLAUDE_CODE_SESSION_ID: session.id });
  await asker.send({ text: "The table has moved", to: "ledger" });
  await shell.ok("inbox", "--wait");
  const stdout = await shell.ok("inbox");
  expect(stdout).toContain("shown earlier");
  await session.fire("PostToolUse", { tool_response: { stdout } });
  expect(await session.text("Stop")).toContain("The table has moved");
});

test.each([true, false])("taking a task says so, and does not print it again; by its id: %s", async (isNamed) => {
  const { api, web } = await pair();
  const { id } = await web.dispatch({ text: "Add the index", to: "api", queue: true });
  expect(await api.ok("inbox", "--wait")).toMatch(/Add the index\nAnswer: .*to take it: mesh read <id>/);
  const { stdout, stderr } = await api.run("read", ...(isNamed ? [id] : []));
  expect(stdout).not.toContain("index");
  expect(stderr).toContain(`You have taken task ${id}.`);
  expect(await web.tasks()).toMatchObject([{ id, state: "taken" }]);
});

test("a wait that times out says so on standard error alone, and takes --timeout", async () => {
  const { api } = await pair();
  for (const flag of ["--timeout", "--wait-timeout"]) {
    const timedOut = { code: 0, stdout: "", stderr: expect.stringMatching(/^Timed out: no new mail/) };
    expect(await api.run("inbox", "--wait", flag, "1ms")).toMatchObject(timedOut);
  }
});

test("`status` advises no monitor, and tells only the operator of the operator's mail", async () => {
  const { world, api, web } = await pair();
  await web.send({ text: "The disk is full", to: "operator" });
  const status = await api.ok("status");
  expect(status).toContain("mesh inbox --wait\n");
  expect(status).not.toMatch(/monitor|operator|1 unread/);
  expect(await world.operator.ok("status")).toContain("For the operator in team: 1 unread");
});

test("a proposal shows its deadline and its own hint; the closing vote and the outcome give the result", async () => {
  const { op, api, web, app } = await makeTeam({ api: [], web: [], app: [] });
  const text = 'Drop the "v1" endpoints in March, once the last two customers have moved. Then delete their tables.';
  const { id, deadline } = await api.propose({ text });
  await api.send({ text: "Lunch is at noon", to: "web" });
  const mail = await web.shell.ok("read");
  expect(mail).toContain(`closes ${deadline.slice(0, 16).replace("T", " ")}Z]`);
  expect(mail).toMatch(/tables\.\nAnswer: mesh vote .*how much it touches your area.*\n\[update/);
  await app.vote({ id, choice: "yes", text: "Less to maintain" });
  expect(await web.shell.ok("vote", id, "yes", "We are on v2")).toContain("closed it: accepted (2 yes, 0 no");
  const outcome = await web.shell.ok("read");
  expect(outcome).toMatch(/Drop the .*Outcome: accepted.*Less to maintain/s);
  expect(outcome).not.toMatch(/their tables|We are on v2/);
  expect((await op.inbox())[0].text).toMatch(/their tables.*We are on v2/s);
});

test("an objective that is marked done leaves the brief, and each node is told once", async () => {
  const { op, api } = await makeTeam({ api: [] });
  const { id } = await op.objective({ text: "Ship invoicing" });
  expect(await api.shell.ok("brief")).toContain("Ship invoicing");
  await expect(api.objective({ done: true })).rejects.toThrow(/lead/);
  await op.objective({ done: true });
  const brief = await api.shell.ok("brief");
  expect(brief).toContain(`The objective ${id} is done.`);
  expect(brief).not.toMatch(/Ship invoicing|not the current/);
  expect(await api.shell.ok("brief")).not.toMatch(/objective/i);
  await expect(op.objective({ done: true })).rejects.toThrow(/No objective/);
  await op.objective({ text: "Ship refunds" });
  expect(await api.objective()).toMatchObject({ text: "Ship refunds" });
});

test("an answer withdraws the unread notice that there was none", async () => {
  const { ledger, asker, ask, open } = await worldWith();
  const [id, other] = [await ask("Which port?"), await ask("Which host?")];
  const session = open();
  for (const event of ["UserPromptSubmit", "Stop", "Stop"]) await session.fire(event);
  expect((await asker.inbox()).map(({ kind }) => kind)).toEqual(["notice", "notice"]);
  await ledger.library().reply({ id, text: "8443" });
  expect(await asker.inbox()).toMatchObject([{ kind: "notice", reply_to: other }, { text: "8443" }]);
});

test("`ask` says that an address is gone, though a sibling is active", async () => {
  const { shells, main, cart, api, remove } = await shopWithWorktrees();
  await cart.status();
  remove("cart");
  await main.read();
  const said = await shells.api.ok("ask", "Which port?", "--to", "shop/cart");
  expect(said).toContain("shop/cart, who is gone, so any other agent of shop may answer");
  expect((await api.ask({ text: "Which host?", to: "shop" })).outlook).toMatch(/^active/);
});

test("`ps` names what a worker runs, and `spawn` hands out a hold's remedy", async () => {
  const { world, api } = await shopWithWorktrees();
  await world.operator.ok("worker", "set", "shop", "--write", "--spawn", "1", "--", "true");
  const op = world.operator.library();
  const first = await op.hold({ text: "The build is broken" });
  const order = { text: "Mend the build", to: "shop", name: "mend" };
  await expect(api.spawn(order)).rejects.toThrow(/--remedies/);
  const { id } = await api.spawn({ ...order, remedies: first.id });
  expect((await api.show({ id })).marks).toContain(`remedy for hold ${first.id}`);
  const clients = Object.fromEntries((await op.ps()).map(({ address, client }) => [address, client]));
  expect(clients).toMatchObject({ "shop/main": "command", "shop/mend": "command" });
  expect(await api.wait({ ids: [id], timeout: "1m" })).not.toMatchObject([{ status: "timeout" }]);
});

test("a wait that gives one message of several says that there are more", async () => {
  const { api, web } = await makeTeam({ api: [], web: [] });
  for (const text of ["One", "Two"]) await web.send({ text, to: "api" });
  expect((await api.shell.run("inbox", "--wait")).stderr).toContain("More is waiting: mesh read");
  expect(await api.shell.run("inbox", "--wait")).toMatchObject({ stdout: expect.stringContaining("Two"), stderr: "" });
});
