import { expect, test } from "vitest";
import { until } from "../helpers/until.js";
import { makeTeam } from "../quorum/team.js";

// Each wait here is longer than the test may take, so one that does not give way fails it.

const LONG = "10m";

async function pair() {
  const { world, api, web } = await makeTeam({ api: [], web: [] });
  for (const one of [api, web]) one.write("draft.md", `${one.id}\n`);
  const agent = ({ shell }) => shell.with({ CLAUDECODE: "1" });
  const isWaitedFor = (id) =>
    world.domain().store.get("SELECT 1 FROM askers WHERE question = ? AND waits_until > ?", id, Date.now());
  /** Starts a command, and gives it once it waits for that message. */
  async function waiting(shell, id, ...args) {
    const run = shell.start(...args);
    await until("the wait to begin", () => isWaitedFor(id));
    return run;
  }
  return { api, web, agent, waiting, isWaitedFor };
}

const review = (from, to) => from.reviewRequest({ text: "Look", to, path: "draft.md" });
const question = (from, to) => from.ask({ text: `Which port, ${to}?`, to, timeout: 0 });
const gate = ["gate", "--path", "draft.md", "--wait", LONG];

test("of two agents at the gate for each other's review, the later is sent to answer, and both get through", async () => {
  const { api, web, agent, waiting, isWaitedFor } = await pair();
  const ofApi = await review(api, "web");
  const first = await waiting(agent(api), ofApi.id, ...gate);
  const ofWeb = await review(web, "api");
  const second = await agent(web).run(...gate);
  expect(second).toMatchObject({ code: 6, stderr: expect.stringContaining(`api waits for you. Answer ${ofApi.id}`) });
  expect(second.stderr).not.toContain("Timed out");

  await web.reviewApprove({ id: ofApi.id, text: "Fine" });
  expect(await first.done).toMatchObject({ code: 0, stdout: expect.stringContaining("Gate open") });
  expect(isWaitedFor(ofApi.id)).toBeUndefined();
  await api.reviewApprove({ id: ofWeb.id, text: "Fine" });
  expect(await agent(web).run(...gate)).toMatchObject({ code: 0 });
});

test.each([
  ["a question", question],
  ["a review", review],
  ["a task", (from, to) => from.dispatch({ text: "Build it", to, queue: true })],
  ["a vote", (from) => from.propose({ text: "Use cents" })],
])("a wait for %s gives way to one that begins later, and goes on once the mail is read", async (_, send) => {
  const { api, web, agent, waiting } = await pair();
  const [mine, theirs] = [await send(api, "web"), await send(web, "api")];
  const first = await waiting(agent(api), mine.id, "wait", mine.id, "--timeout", LONG);
  await waiting(web.shell, theirs.id, "wait", theirs.id, "--timeout", LONG);
  expect(await first.done).toMatchObject({
    code: 5,
    stdout: expect.stringContaining(`mesh wait ${mine.id}`),
    stderr: expect.stringContaining(`Answer ${theirs.id} first`),
  });
  expect(await agent(api).ok("read")).toContain(theirs.id);
  expect(await agent(api).run("wait", mine.id, "--timeout", "200ms")).toMatchObject({ code: 5, stderr: "" });
});

test("an agent that asks is told when it is asked back, and still gets its answer", async () => {
  const { api, web, agent } = await pair();
  const asking = agent(api).start("ask", "Which port?", "--to", "web", "--timeout", LONG);
  const [{ id }] = await until("the question", async () => (await web.inbox()).length > 0 && web.read());
  const back = web.ask({ text: "Of which service?", to: "api", timeout: LONG });
  expect(await asking.done).toMatchObject({ code: 5, stderr: expect.stringContaining("web waits for you") });
  const [theirs] = await api.read();
  await api.reply({ id: theirs.id, text: "Staging" });
  expect(await back).toMatchObject({ answer: "Staging" });
  await web.reply({ id, text: "8443" });
  expect(await agent(api).ok("wait", id)).toContain("8443");
});

test("a wait goes on for a script and with --json, and past mail that nobody waits on", async () => {
  const { api, web, agent, waiting } = await pair();
  const [mine, theirs] = [await question(api, "web"), await question(web, "api")];
  const briefly = ["wait", mine.id, "--timeout", "200ms"];
  expect(await agent(api).run(...briefly)).toMatchObject({ code: 5, stderr: "" });
  await waiting(web.shell, theirs.id, "wait", theirs.id, "--timeout", LONG);
  expect(await api.shell.run(...briefly)).toMatchObject({ code: 5, stderr: "" });
  expect(await agent(api).run(...briefly, "--json")).toMatchObject({ code: 5, stderr: "" });
  expect((await agent(api).run(...briefly)).stderr).toContain("web waits for you");
});
