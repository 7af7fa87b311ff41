import { expect, test } from "vitest";
import { until } from "../helpers/until.js";
import { makeTeam } from "../quorum/team.js";

// Each wait here is longer than the test may take, so one that should stop and does not fails it.

const LONG = "10m";

async function team() {
  const { world, op, api, web, qa } = await makeTeam({ api: [], web: [], qa: [] });
  for (const one of [api, web]) one.write("draft.md", `${one.id}\n`);
  const agent = ({ shell }) => shell.with({ CLAUDECODE: "1" });
  const isWaitedFor = (id, beyond = Date.now()) =>
    world.domain().store.get("SELECT 1 FROM askers WHERE question = ? AND waits_until > ?", id, beyond);
  /** Starts a command, and gives it once it waits for that message. */
  async function waiting(shell, id, ...args) {
    const run = shell.start(...args);
    await until("the wait to begin", () => isWaitedFor(id));
    return run;
  }
  return { op, api, web, qa, agent, waiting, isWaitedFor };
}

const review = (from, to) => from.reviewRequest({ text: "Look", to, path: "draft.md" });
const question = (from, to) => from.ask({ text: `Which port, ${to}?`, to, timeout: 0 });
const waitFor = ({ id }, timeout = LONG) => ["wait", id, "--timeout", timeout];
const gate = ["gate", "--path", "draft.md", "--wait", LONG];

test("of two agents at the gate for each other's review, the later is sent to answer, and both get through", async () => {
  const { api, web, agent, waiting } = await team();
  const ofApi = await review(api, "web");
  const first = await waiting(agent(api), ofApi.id, ...gate);
  const ofWeb = await review(web, "api");
  const second = await agent(web).run(...gate);
  expect(second).toMatchObject({ code: 6, stderr: expect.stringContaining(`for you in turn. Answer ${ofApi.id}`) });
  expect(second.stderr).not.toContain("Timed out");

  await web.reviewApprove({ id: ofApi.id, text: "Fine" });
  expect(await first.done).toMatchObject({ code: 0, stdout: expect.stringContaining("Gate open") });
  await api.reviewApprove({ id: ofWeb.id, text: "Fine" });
  expect(await agent(web).run(...gate)).toMatchObject({ code: 0 });
});

test.each([
  ["a question", question],
  ["a review", review],
  ["a task", (from, to) => from.dispatch({ text: "Build it", to, queue: true })],
  ["a vote", (from) => from.propose({ text: "Use cents" })],
])("a wait for %s stops when its peer begins to wait in turn, but not once the mail is read", async (_, send) => {
  const { api, web, agent, waiting, isWaitedFor } = await team();
  const [mine, theirs] = [await send(api, "web"), await send(web, "api")];
  const first = await waiting(agent(api), mine.id, ...waitFor(mine));
  await waiting(web.shell, theirs.id, ...waitFor(theirs));
  expect(await first.done).toMatchObject({
    code: 5,
    stdout: expect.stringContaining(`mesh wait ${mine.id}`),
    stderr: expect.stringContaining(`Answer ${theirs.id}`),
  });
  expect(await agent(api).ok("read")).toContain(theirs.id);
  // The first wait may have left its record, so this one is known by a later end.
  agent(api).start(...waitFor(mine, "2h"));
  await until("the wait to go on", () => isWaitedFor(mine.id, Date.now() + 3_600_000));
});

test("an agent that asks is told when it is asked back, and still gets its answer", async () => {
  const { api, web, agent } = await team();
  const asking = agent(api).start("ask", "Which port?", "--to", "web", "--timeout", LONG);
  const [{ id }] = await until("the question", async () => (await web.inbox()).length > 0 && web.read());
  const back = web.ask({ text: "Of which service?", to: "api", timeout: LONG });
  expect(await asking.done).toMatchObject({ code: 5, stderr: expect.stringContaining("web waited for you") });
  const [theirs] = await api.read();
  await api.reply({ id: theirs.id, text: "Staging" });
  expect(await back).toMatchObject({ answer: "Staging" });
  await web.reply({ id, text: "8443" });
  expect(await agent(api).ok("wait", id)).toContain("8443");
});

test("a wait goes on while the agent's worker answers in its place", async () => {
  const { op, api, web, agent, waiting } = await team();
  await op.workerSet({ node: "api", command: ["echo", "Staging"] });
  const mine = await question(api, "web");
  const run = await waiting(agent(api), mine.id, ...waitFor(mine));
  expect(await web.ask({ text: "Of which service?", to: "api", timeout: LONG })).toMatchObject({ answer: "Staging" });
  await web.reply({ id: mine.id, text: "8443" });
  expect(await run.done).toMatchObject({ code: 0, stderr: "" });
});

test("in a circle of three, the last to wait stops", async () => {
  const { api, web, qa, agent, waiting } = await team();
  const [toWeb, toQa, toApi] = [await question(api, "web"), await question(web, "qa"), await question(qa, "api")];
  await waiting(agent(api), toWeb.id, ...waitFor(toWeb));
  await waiting(agent(web), toQa.id, ...waitFor(toQa));
  expect((await agent(qa).run(...waitFor(toApi))).stderr).toContain(`Answer ${toQa.id}`);
});

test.each([
  ["a script", { isAgent: false }],
  ["an agent with --json", { flags: ["--json"] }],
  ["an agent that only a third waits for", { peer: "qa" }],
  ["an agent whose peer has asked it, but does not wait", { waits: false }],
])("the wait of %s goes on", async (_, { isAgent = true, flags = [], peer = "web", waits = true }) => {
  const { api, agent, waiting, ...peers } = await team();
  const [mine, theirs] = [await question(api, "web"), await question(peers[peer], "api")];
  if (waits) await waiting(peers[peer].shell, theirs.id, ...waitFor(theirs));
  const run = await waiting(isAgent ? agent(api) : api.shell, mine.id, ...waitFor(mine), ...flags);
  await peers.web.reply({ id: mine.id, text: "8443" });
  expect(await run.done).toMatchObject({ code: 0, stdout: expect.stringContaining("8443"), stderr: "" });
});
