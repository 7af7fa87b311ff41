import { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAY, HOUR } from "../../src/base/time.js";
import { recordProblem, writeState } from "../../src/links/state.js";
import { hasEnded, linesIn } from "../brain/helpers.js";
import { until } from "../helpers/until.js";
import { makeWorld } from "../helpers/world.js";
import { bareRepository, clone, git, gitPair, linkAll, machine, texts } from "./machines.js";

const syncAll = async (...machines) => {
  for (const one of machines) await one.sync();
};

/** A file of `one`'s that `reviewer` has approved. Gives the function that asks a machine's gate about it. */
async function approved(one, text = "The draft.\n", reviewer = one.op) {
  const path = join(one.shell.cwd, "draft.md");
  writeFileSync(path, text);
  const { id } = await one.node.reviewRequest({ text: "Please look.", to: "operator", path });
  await reviewer.reviewApprove({ id, text: "Reads well." });
  return async (asked = one) => {
    const { open, reasons } = await asked.op.gate({ path });
    return open ? "open" : reasons.map(({ text }) => text).join("\n");
  };
}

function removeFromServer({ world }, remote, id) {
  const hand = clone(world, remote, `without-${id}`);
  hand.git("rm", "--quiet", `*${id}.md`);
  hand.publish();
}

const healthOf = async (one) => JSON.stringify(await one.op.health());

async function named(project) {
  const one = await machine(project);
  await one.op.configSet({ key: "machine.name", value: `${project}-host` });
  return one;
}

async function trio() {
  const all = [await named("api"), await named("web"), await named("ops")];
  const remote = bareRepository(all[0].world);
  await linkAll(all, { kind: "git", url: remote });
  return [...all, remote];
}

/** A machine that keeps its database open only for each command, so that a test can replace the file. */
async function linkedByCommands(web) {
  const world = makeWorld();
  const run = (...args) => world.operator.json(...args);
  const api = await world.join("api");
  const remote = bareRepository(world);
  await run("config", "set", "links.auto-sync", "off");
  await run("link", "trust", web.key);
  await web.op.linkTrust({ key: (await run("link", "key")).key });
  await web.op.linkAdd({ kind: "git", url: remote });
  await run("link", "add", "git", remote);
  return { world, run, api, remote };
}

async function newcomer(url, ...trusted) {
  const fresh = await machine("new");
  await fresh.op.linkAdd({ kind: "git", url });
  for (const key of trusted) await fresh.op.linkTrust({ key });
  return fresh;
}

test("what is in force goes with a new link, and the text of what is over stays at home", async () => {
  const [api, web] = [await machine("api"), await machine("web")];
  const gate = await approved(api, "A private diff.\n");
  await api.op.grant({ node: "api", power: "veto" });
  await api.op.lift({ id: (await api.node.hold({ text: "An old freeze." })).id, text: "Thawed." });
  await api.op.ruleAdd({ text: "A dropped rule." });
  await api.op.ruleRetire({ id: "2" });
  await api.op.ruleAdd({ text: "Tabs only." });
  for (const text of ["A former aim.", "Ship in May."]) await api.op.objective({ text });
  await api.node.contract({ topics: "billing" });
  const hold = await api.node.hold({ text: "No billing changes.", topics: "billing" });
  await api.node.contract({ topics: "docs" });
  const remote = bareRepository(api.world);
  await linkAll([api, web], { kind: "git", url: remote });

  expect(git(api.world, remote, "log", "-p")).not.toMatch(
    /private diff|Reads well|old freeze|Thawed|dropped rule|former aim/,
  );
  expect(await web.op.ruleList()).toEqual(await api.op.ruleList());
  expect(await web.op.objective()).toEqual(await api.op.objective());
  expect(await web.op.quarantineList()).toEqual([]);
  expect(texts(await web.op.inbox())).toEqual(["No billing changes."]);
  expect(await gate(web)).toContain("No billing changes.");
  await web.op.lift({ id: hold.id, text: "Done." });
  expect([await gate(web), await gate(api)]).toEqual(["open", "open"]);

  removeFromServer(api, remote, hold.id);
  const late = await newcomer(remote, api.key, web.key);
  expect(await gate(late)).toContain("gap of 1 message");
});

test("what was written between two links leaves no gap, and its hold binds", async () => {
  const { api, web, remote } = await gitPair();
  const gate = await approved(web);
  await api.op.linkRemove({ name: "git" });
  await api.node.send({ text: "Said offline.", to: "operator" });
  await api.op.hold({ text: "Held offline." });
  await api.op.linkAdd({ kind: "git", url: remote });
  expect(await gate()).toMatch(/^hold .*Held offline\."$/);
});

test("a clock that is ahead drops no blocker, and both machines' health names it", async () => {
  const [api, web] = [await machine("app"), await machine("app")];
  await linkAll([api, web], { kind: "git", url: bareRepository(api.world) });
  const ahead = { now: () => Date.now() + 3 * HOUR };
  const [first, second] = [api, web].map(({ shell }) => join(shell.cwd, "plan.md"));
  writeFileSync(first, "One.\n");
  writeFileSync(second, "Two.\n");
  const { id } = await api.shell.library(ahead).reviewRequest({ text: "Look.", to: "operator", path: first });
  await api.world.operator.library(ahead).reviewBlock({ id, text: "No." });
  const peer = await web.world.join("peer");
  const later = await web.node.reviewRequest({ text: "Look.", to: "peer", path: second });
  await peer.library().reviewApprove({ id: later.id, text: "Fine." });
  await syncAll(api, web);
  expect((await web.node.gate({ path: second })).reasons).toMatchObject([
    { text: expect.stringContaining("operator blocked") },
  ]);

  expect(await healthOf(web)).toMatch(/clock of .* was 2h ahead/);
  await web.node.send({ text: "Right on time.", to: "operator" });
  await syncAll(web, api);
  expect(await healthOf({ op: api.world.operator.library(ahead) })).toMatch(/clock of .* was 2h behind/);
  await api.node.send({ text: "Set right.", to: "operator" });
  await syncAll(api, web);
  expect(await healthOf(web)).not.toContain("clock of");
});

test("a vote counts although its machine's clock is past the deadline", async () => {
  const { api, web } = await gitPair();
  const { id } = await web.node.propose({ text: "Round to even." });
  await syncAll(web, api);
  await api.shell.library({ now: () => Date.now() + 900 * DAY }).vote({ id, choice: "yes", text: "Unbiased." });
  await syncAll(api, web);
  expect((await web.node.outcome({ id })).status).toBe("accepted");
});

test("what a link skipped is read again when a key is trusted", async () => {
  const { api, web, remote } = await gitPair();
  await api.op.hold({ text: "Once skipped." });
  await api.sync();
  const mesh = web.world.domain();
  writeState(mesh, "git", { ".commit": git(api.world, remote, "rev-parse", "HEAD").trim() });
  git(web.world, join(web.world.paths.config, "links/team.d/git/clone.git"), "fetch", "--quiet", remote);
  recordProblem(mesh, "git", "some file", "its clock is over a year ahead of ours");
  await web.sync();
  expect(await web.op.holdList()).toEqual([]);
  await web.op.linkTrust({ key: (await machine()).key });
  await web.sync();
  expect(texts(await web.op.holdList())).toEqual(["Once skipped."]);
});

test.each(["mesh backup", "a snapshot"])(
  "a database put back in place from %s hides no hold, and closes its old votes",
  async (how) => {
    const web = await machine("web");
    const { world, run, api, remote } = await linkedByCommands(web);
    const proposal = await api.json("propose", "Move to Fridays.");
    const saved = join(world.dir, "saved.db");
    await run("backup", join(world.dir, "backup.db"));
    cpSync(how === "a snapshot" ? world.paths.database : join(world.dir, "backup.db"), saved);
    for (const text of ["one", "two", "three"]) await api.ok("send", text, "--to", "web");
    await run("sync");
    const gate = await approved(web);
    expect(await gate()).toBe("open");

    writeFileSync(world.paths.database, readFileSync(saved));
    const hold = await run("hold", "After the restore.");
    await run("sync");
    expect(texts(await run("log"))).toEqual(expect.arrayContaining(["one", "three"]));
    removeFromServer(web, remote, hold.id);
    expect(await gate()).toContain("gap of 1 message");

    await web.node.vote({ id: proposal.id, choice: "yes", text: "Why not." });
    await web.sync();
    await run("sync");
    await web.sync();
    expect((await web.node.outcome({ id: proposal.id })).status).toBe("accepted");
  },
);

test("cancelling a task stops its run on another machine", async () => {
  const { api, web } = await gitPair();
  const pid = join(api.world.dir, "pid");
  await api.world.operator.ok("worker", "set", "api", "--write", "--", "sh", "-c", `echo $$ > ${pid}; exec sleep 120`);
  const { id } = await web.node.dispatch({ text: "Migrate.", to: "api", queue: true });
  await web.sync();
  await api.shell.ok("sync");
  const run = await until("the run", () => linesIn(pid)[0]);
  await web.node.tasksCancel({ id });
  await web.sync();
  await api.shell.ok("sync");
  await until("the run to stop", () => hasEnded(run));
  await until("the run to be settled", async () => (await api.op.workerList())[0].state === "idle");
});

test("a copied home runs no task until it is told that its original is gone", async () => {
  const { api, web } = await gitPair();
  const runs = join(api.world.dir, "runs");
  await api.world.operator.ok("worker", "set", "api", "--write", "--", "sh", "-c", `echo run >> ${runs}; echo done`);
  const MESH_HOME = join(api.world.dir, "copy");
  cpSync(api.world.paths.root, MESH_HOME, { recursive: true });
  const copy = api.world.operator.with({ MESH_HOME });
  await web.node.dispatch({ text: "Migrate.", to: "api", queue: true });
  await web.sync();
  await copy.ok("sync");
  const { stdout } = await copy.run("health");
  expect(await copy.ok("worker", "list")).toContain("a copy");
  await web.sync();
  expect(texts(await web.op.inbox())).toEqual([expect.stringContaining("A copy of the home")]);
  expect(existsSync(runs)).toBe(false);

  await copy.ok("link", "retire", /mesh link retire (\w+)/.exec(stdout)[1]);
  await copy.ok("tick");
  await until("the copy's answer", async () => texts(await copy.json("log")).includes("done"));
  expect(readFileSync(runs, "utf8")).toBe("run\n");
  await copy.ok("sync");
  await web.sync();
  expect(texts(await web.node.inbox())).toContain("done");
});

test("a restored machine runs no writing task that it has done since the backup, and then runs the rest", async () => {
  const web = await machine("web");
  const { world, run } = await linkedByCommands(web);
  const runs = join(world.dir, "runs");
  const setWorker = () =>
    world.operator.ok("worker", "set", "api", "--write", "--", "sh", "-c", `echo run >> ${runs}; echo done`);
  const results = async () => texts(await run("log")).filter((text) => text === "done").length;
  await web.sync();
  await web.node.dispatch({ text: "Migrate.", to: "api", queue: true });
  await web.sync();
  await run("sync");
  const { file } = await run("backup", join(world.dir, "backup.db"));
  await setWorker();
  await run("tick");
  await until("the first result", async () => (await results()) === 1);
  await until("the run to end", async () => (await run("worker", "list"))[0].state !== "running");
  await run("sync");

  renameSync(world.paths.state, join(world.dir, "state-aside"));
  cpSync(file, world.paths.database);
  await run("gc");
  await run("dispatch", "Seed.", "--to", "api", "--queue");
  expect(await world.operator.ok("worker", "list")).toContain("has not synced");
  await run("sync");
  await until("the second result", async () => (await results()) === 2);
  expect(readFileSync(runs, "utf8")).toBe("run\nrun\n");
});

test("a machine with a new key keeps its nodes and its past, even where the old key is revoked or unknown", async () => {
  const { api, web, remote } = await gitPair();
  await api.op.lift({ id: (await api.op.hold({ text: "Freeze." })).id, text: "Over." });
  await api.node.remember({ text: "Invoices round to even.", kind: "decision" });
  await api.sync();
  const gate = await approved(web);
  rmSync(join(api.world.paths.config, "machine-key.pem"));
  const hold = await api.op.hold({ text: "Under the new key." });
  await api.sync();
  const { key } = await api.op.linkKey();
  expect(await gate()).toContain(`mesh link trust ${key}`);

  await web.op.linkTrust({ key });
  await web.op.linkTrust({ key: api.key, revoke: true });
  expect(await gate()).toMatch(/^hold .*Under the new key\."$/);
  await api.op.lift({ id: hold.id, text: "Over." });
  await api.sync();
  for (const one of [web, await newcomer(remote, key, web.key)]) {
    expect(await gate(one)).toBe("open");
    expect((await one.node.peers()).map(({ project }) => project)).toContain("api");
    expect(await one.node.recall({ query: "invoices", keyword: true })).toHaveLength(1);
  }
  expect((await api.op.linkKey({ new: true })).key).not.toBe(key);
});

test("a retired machine's past stands everywhere, its nodes leave, and nothing new from it counts", async () => {
  const [api, web, ops, remote] = await trio();
  await ops.op.lift({ id: (await ops.op.hold({ text: "Freeze." })).id, text: "Over." });
  await ops.op.ruleAdd({ text: "Tabs only." });
  await ops.node.remember({ text: "Invoices round to even.", kind: "decision" });
  await ops.sync();
  const gate = await approved(api);
  await api.node.ask({ text: "Still there?", to: "ops", timeout: 0 });
  await expect(api.op.linkRetire({ machine: "api-host" })).rejects.toThrow(/this machine/);
  await expect(api.op.linkRetire({ machine: "ops-hots" })).rejects.toThrow(/ops-host/);
  expect(await api.op.linkRetire({ machine: "OPS-host" })).toMatchObject({ keys: [ops.key], missing: 0 });
  expect(texts(await api.node.inbox())).toContainEqual(expect.stringContaining("will not be answered"));
  await ops.op.hold({ text: "From beyond." });
  await ops.node.contract({ role: "Back again" });
  await ops.sync();

  for (const one of [api, web, await newcomer(remote, api.key, web.key)]) {
    expect(await gate(one)).toBe("open");
    await one.op.rebuild();
    expect((await one.node.peers()).map(({ project }) => project)).not.toContain("ops");
    expect(texts(await one.op.ruleList())).toContain("Tabs only.");
    expect(await one.node.recall({ query: "invoices", keyword: true })).toHaveLength(1);
  }
  expect(await gate(ops)).toContain("this machine was retired");
  await expect(ops.op.linkRetire({ machine: "web-host" })).rejects.toThrow(/retired itself/);
});

test("machines that retire each other close every gate, until one key is revoked", async () => {
  const [api, web, ops, remote] = await trio();
  const gate = await approved(web);
  await web.sync();
  const before = git(api.world, remote, "rev-parse", "HEAD").trim();
  const thief = await ops.op.linkRetire({ machine: api.key });
  await web.sync();
  git(api.world, remote, "update-ref", "HEAD", before);
  await api.op.linkRetire({ machine: ops.key });
  expect(thief.keys).toEqual([api.key]);
  expect(await gate()).toContain("retired each other");
  await web.op.linkTrust({ key: ops.key, revoke: true });
  expect(await gate()).toBe("open");
  expect((await web.node.peers()).map(({ project }) => project)).toEqual(["api", "web"]);
});

test.each([
  ["a review power", (api) => api.op.grant({ node: "api", power: "review" })],
  ["low trust", (api) => api.op.trust({ node: "peer", level: "low" })],
  ["a second request", (api, path) => api.node.reviewRequest({ text: "Mine too.", to: "operator", path })],
  ["a withdrawal", (api, _, id) => api.op.reviewWithdraw({ id })],
  [
    "a missing message",
    async (api, _path, _id, remote) => {
      const { id } = await api.op.hold({ text: "Lost." });
      await api.node.send({ text: "Later.", to: "web" });
      await api.sync();
      removeFromServer(api, remote, id);
    },
  ],
])("revoking a key opens no gate that was closed by %s", async (_, close) => {
  const { api, web, remote } = await gitPair();
  const peer = await web.world.join("peer");
  const path = join(web.shell.cwd, "draft.md");
  writeFileSync(path, "The draft.\n");
  const { id } = await web.node.reviewRequest({ text: "Look.", to: "peer", path });
  await peer.library().reviewApprove({ id, text: "Fine." });
  const isOpen = async () => (await web.node.gate({ path })).open;
  expect(await isOpen()).toBe(true);
  await api.sync();
  await close(api, path, id, remote);
  await api.sync();
  expect(await isOpen()).toBe(false);
  await web.op.linkTrust({ key: api.key, revoke: true });
  expect(await isOpen()).toBe(false);
});

test("a revoked key's approval no longer counts, and retiring a machine gives up its gap", async () => {
  const [api, web, ops, remote] = await trio();
  const gate = await approved(api);
  const { id } = await ops.node.send({ text: "Lost.", to: "api" });
  await ops.node.send({ text: "Later.", to: "api" });
  await ops.sync();
  removeFromServer(api, remote, id);
  const [, gone] = /mesh link retire (\w+)/.exec(await gate());
  expect(await web.op.linkRetire({ machine: gone })).toMatchObject({ missing: 1 });
  expect([await gate(api), await gate(web)]).toEqual(["open", "open"]);
  await web.op.linkTrust({ key: api.key, revoke: true });
  expect(await gate(web)).toContain("waiting for operator");
});
