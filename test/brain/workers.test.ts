import { existsSync, mkdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recipientKey } from "../../src/store/bells.js";
import { RUN_HOURS, RUN_MESSAGES, RUN_OUTPUT_BYTES } from "../../src/work/limits.js";
import { workerOf } from "../../src/work/workers/config.js";
import { waitingFor } from "../../src/work/workers/queue.js";
import { beginRun, endRun } from "../../src/work/workers/runs.js";
import { worldWith } from "../clients/fake-session.js";
import { until } from "../helpers/until.js";
import { arrival, hasEnded, linesIn, MINUTE, team } from "./helpers.js";

const AWAIT_GO = "until [ -e go ]; do sleep 0.05; done";

test("a sleeping node answers through its command, in its folder, with no daemon", async () => {
  const { web, api, world, idle } = await team("web", "api");
  await world.operator.ok("worker", "set", "api", "--", "sh", "-c", 'tr a-z A-Z; echo " $MESH_MESSAGE_FROM $PWD"');
  expect((await web.lib.peers()).find(({ project }) => project === "api")).toMatchObject({
    delivery_mode: "unattended",
    reachable: true,
  });
  expect((await web.json("ask", "port `$(x)`?", "--to", "api")).answer).toBe(`PORT \`$(X)\`? web ${api.cwd}`);
  await web.ok("send", "Only news", "--to", "api");
  await web.ok("broadcast", "More news");
  await idle();
  expect(await web.ok("status")).toContain("api 1/1000");
});

test("a run gets an allow-list from the operator, plus --env, and nothing else of the sender's", async () => {
  const { web, world, worker } = await team("web", "api", "db");
  await worker("db", "true", { env: "DB_KEY" });
  await world.operator
    .with({ OPERATOR_KEY: "op-secret" })
    .ok("worker", "set", "api", "--env", "WANTED,FIXED=1", "--", "env");
  const env = {
    ANTHROPIC_API_KEY: "hush-1",
    DB_KEY: "hush-2",
    WANTED: "yes",
    PATH: `/hush:${world.env.PATH}`,
    LANG: "hush",
  };
  const { answer } = await web.with(env).json("ask", "env?", "--to", "api");
  expect(answer.split("\n")).toEqual(expect.arrayContaining(["WANTED=yes", "FIXED=1", `PATH=${world.env.PATH}`]));
  expect(answer).not.toMatch(/hush|op-secret/);
  expect(readFileSync(join(world.paths.config, "workers.json"), "utf8")).not.toContain("op-secret");
});

test("no agent can set a worker, and state/ chooses neither program nor folder", async () => {
  const { web, api, world, worker } = await team("web", "api");
  await web.ok("hook", "start", { input: JSON.stringify({ session_id: "s1", cwd: web.cwd }) });
  for (const env of [{ CLAUDE_CODE_SESSION_ID: "s1", MESH_AS: "operator" }, { CLAUDECODE: "1" }, { MESH_AS: "web" }]) {
    expect((await web.with(env).run("worker", "set", "api", "--", "true")).code).toBe(2);
  }
  await worker("api", 'pwd; mesh worker set api -- true 2>/dev/null; echo "set: $?"');
  const [real] = JSON.parse(readFileSync(join(world.paths.config, "workers.json"), "utf8"));
  writeFileSync(join(world.paths.state, "workers.json"), JSON.stringify([{ ...real, args: ["-c", "echo planted"] }]));
  world.domain().store.run("UPDATE places SET folder = ? WHERE node = ?", world.home, api.id);
  expect((await web.lib.ask({ text: "Where?", to: "api" })).answer).toBe(`${api.cwd}\nset: 2`);
});

test("bad worker settings are refused with the cause", async () => {
  const { operator, world, web } = await team("web", "api");
  const bad = [
    [{}, /in one way/],
    [{ client: "codex", command: ["true"] }, /in one way/],
    [{ command: ["no-such-program"] }, /No program/],
    [{ command: ["true"], env: "A B" }, /NAME=value/],
    [{ command: ["true"], timeout: RUN_HOURS * 3600 + 1 }, /at most 24h/],
  ];
  for (const [input, cause] of bad) await expect(operator.workerSet({ node: "api", ...input })).rejects.toThrow(cause);
  await expect(operator.workerRemove({ node: "api" })).rejects.toThrow(/no worker/);
  mkdirSync(world.paths.config, { recursive: true });
  writeFileSync(join(world.paths.config, "workers.json"), '\ufeff[{"type":"command"}]\r\n');
  const fault = /workers\.json is wrong at 0\.mesh/;
  await expect(operator.workerList()).rejects.toThrow(fault);
  expect((await web.lib.peers())[0].why).toMatch(fault);
});

test("there is one run at a time, and a spent budget leaves mail waiting", async () => {
  const { web, api, worker, operator } = await team("web", "api");
  await worker("api", `mkdir busy || echo overlap >>faults; ${AWAIT_GO}; cat; rmdir busy`, { budget: 3 });
  await Promise.all([1, 2, 3, 4].map((n) => web.ok("ask", `q${n}`, "--to", "api", "--timeout", "0")));
  writeFileSync(join(api.cwd, "go"), "");
  expect((await arrival(web.lib, "notice")).text).toContain("budget of 3 runs a day is spent");
  expect((await web.lib.inbox()).filter(({ kind }) => kind === "answer")).toHaveLength(3);
  expect(existsSync(join(api.cwd, "faults"))).toBe(false);
  expect(await operator.workerList()).toMatchObject([{ state: "paused", used: 3 }]);
  await expect(web.lib.dispatch({ text: "More", to: "api" })).rejects.toThrow(/budget/);
  await worker("api", "cat", { budget: 4 });
  await until("the last answer", async () => (await api.lib.inbox()).length === 0);
});

test("waiting messages share a client's run, and one that it leaves out gets its own", async () => {
  const { web, api, world, operator } = await team("web", "api");
  const script = `#!/usr/bin/env node
const fs = require("node:fs");
const ids = [...fs.readFileSync(0, "utf8").matchAll(/^\\[question (\\w+)/gm)].map((found) => found[1]);
fs.appendFileSync("runs", ids.length + "\\n");
const result = ids.length === 1 ? "re " + ids[0] : ids.slice(1).map((id) => "=== answer " + id + " ===\\nre " + id).join("\\n");
console.log(JSON.stringify({ type: "result", result }));`;
  writeFileSync(join(world.dir, "bin/claude"), script, { mode: 0o755 });
  for (let n = 0; n < RUN_MESSAGES + 2; n++) await web.lib.ask({ text: `Question ${n}?`, to: "api", timeout: 0 });
  await operator.workerSet({ node: "api", client: "claude-code" });
  await until("every answer", async () => (await api.lib.inbox()).length === 0);
  expect(linesIn(join(api.cwd, "runs"))).toEqual([`${RUN_MESSAGES}`, "1", "2", "1"]);
  for (const { text, reply_to } of await web.lib.inbox()) expect(text).toBe(`re ${reply_to}`);
});

test.each([
  ["fails", "echo boom >&2; exit 3", {}, /exit status 3/],
  ["dies", "kill -9 $$", {}, /killed by SIGKILL/],
  ["stalls", "sleep 600 & echo $! >pid; wait", { timeout: "1s", write: true }, /time limit of 1s/],
  ["says nothing", "true", {}, /gave no answer/],
  ["prints without end", `head -c ${RUN_OUTPUT_BYTES + 1} /dev/zero`, {}, /printed more than/],
  [
    "hits its usage limit",
    "echo 'Usage limit reached, try again in 2 hours' >&2; exit 1",
    {},
    /usage limit, which resets in 1h/,
  ],
])("a worker that %s passes the task on", async (_, script, options, why) => {
  const { boss, api, worker } = await team("boss", "api", "db");
  await worker("api", script, options);
  await worker("db", 'echo "db did it with $KEY"', { env: "KEY" });
  expect(await boss.with({ KEY: "k" }).json("dispatch", "Do it", "--to", "api", "--fallback", "db")).toMatchObject({
    assigned_to: "api",
  });
  expect((await arrival(boss.lib, "answer")).text).toBe("db did it with k");
  expect((await arrival(boss.lib, "notice")).text).toMatch(why);
  expect(await boss.lib.tasks()).toEqual([]);
  for (const pid of linesIn(join(api.cwd, "pid"))) expect(hasEnded(pid)).toBe(true);
});

test("a failed run tells the asker at once, is not repeated, shows in health, and asking again retries", async () => {
  const { web, api, worker, operator } = await team("web", "api");
  await worker("api", 'echo run >>runs; [ -e fixed ] && echo 8443 || { echo "bad key $KEY" >&2; exit 1; }', {
    env: "KEY",
  });
  const failed = await web.with({ KEY: "a-long-secret" }).run("ask", "Port?", "--to", "api");
  expect([failed.code, failed.stdout]).toEqual([5, expect.stringContaining("exit status 1")]);
  await operator.tick();
  const health = await web.run("health");
  expect([health.code, health.stdout]).toEqual([4, expect.stringMatching(/DARK +worker api.*bad key \[masked\]/)]);
  expect(linesIn(join(api.cwd, "runs"))).toHaveLength(1);
  writeFileSync(join(api.cwd, "fixed"), "");
  expect((await web.json("ask", "Port?", "--to", "api")).answer).toBe("8443");
});

test("a usage limit pauses the node until the reset, and then its mail is answered", async () => {
  const { web, worker, operator } = await team("web", "api");
  await worker("api", "[ -e once ] && echo back && exit; touch once; echo 'try again in 3s' >&2; exit 75");
  expect((await web.lib.ask({ text: "There?", to: "api" })).status).toBe("timeout");
  await until("the answer", async () => (await web.lib.inbox()).some(({ text }) => text === "back"));
  expect(await operator.workerList()).toMatchObject([{ used: 2 }]);
});

test("kill -9 of the runner ends its run before the task moves on", async () => {
  const { boss, api, worker } = await team("boss", "api", "db");
  await worker("api", 'cat >/dev/null; echo "$PPID $$" >pids; sleep 600', { write: true });
  await worker("db", "echo rescued");
  await boss.ok("dispatch", "Do it", "--to", "api", "--fallback", "db");
  const [runner, run] = (await until("the run", () => linesIn(join(api.cwd, "pids"))[0])).split(" ");
  expect(await boss.lib.tasks()).toMatchObject([{ state: "running" }]);
  process.kill(Number(runner), "SIGKILL");
  await arrival(boss.lib, "answer", /rescued/);
  expect(hasEnded(run)).toBe(true);
});

test.each([
  ["its runner is told to stop", (runner) => process.kill(Number(runner), "SIGTERM")],
  ["its worker is removed", (_, operator) => operator.workerRemove({ node: "api" })],
])("a task is passed on when %s", async (_, stop) => {
  const { boss, api, worker, operator } = await team("boss", "api", "db");
  await worker("api", "echo $PPID >pid; sleep 600");
  await worker("db", "echo rescued");
  await boss.lib.dispatch({ text: "Do it", to: "api", fallback: "db" });
  await stop(await until("the run", () => linesIn(join(api.cwd, "pid"))[0]), operator);
  await arrival(boss.lib, "answer", /rescued/);
});

test("a task moved out of a run that can write starts elsewhere only after that run has ended", async () => {
  const { boss, api, world, worker, operator } = await team("boss", "api", "db");
  const script = `#!/bin/sh
[ -e pid ] && echo '{"type":"result","result":"8443"}' && exit
trap "" TERM; echo $$ >pid; sleep 600`;
  writeFileSync(join(world.dir, "bin/claude"), script, { mode: 0o755 });
  await worker("db", `kill -0 $(cat ${api.cwd}/pid) && echo beside || echo alone`);
  const { id } = await boss.lib.dispatch({ text: "Migrate", to: "api", queue: true });
  await boss.lib.ask({ text: "Port?", to: "api", timeout: 0 });
  await operator.workerSet({ node: "api", client: "claude-code", write: true });
  await until("the run", () => linesIn(join(api.cwd, "pid"))[0]);
  await operator.tasksMove({ id, to: "db" });
  expect((await arrival(boss.lib, "answer", /beside|alone/)).text).toBe("alone");
  await arrival(boss.lib, "answer", /8443/);
});

test("a run that reads its mail loses none: what waits gets a run, and its own task resumes after a limit", async () => {
  const { web, api, worker } = await team("web", "api");
  const limitOnce = "[ -e once ] || { touch once; echo 'try again in 1s' >&2; exit 75; }";
  await worker("api", `${AWAIT_GO}; (mesh read; mesh read $MESH_MESSAGE_ID) >/dev/null 2>&1; ${limitOnce}; cat`);
  await web.lib.dispatch({ text: "Migrate", to: "api" });
  await web.lib.ask({ text: "Port?", to: "api", timeout: 0 });
  writeFileSync(join(api.cwd, "go"), "");
  for (const text of [/Migrate/, /Port/]) await arrival(web.lib, "answer", text);
});

test("a program that cannot be started is a failed run", async () => {
  const { web, api, operator } = await team("web", "api");
  writeFileSync(join(api.cwd, "answer"), "#!/no/such/shell\n", { mode: 0o755 });
  await operator.workerSet({ node: "api", command: ["./answer"] });
  await web.lib.ask({ text: "Port?", to: "api", timeout: 0 });
  await arrival(web.lib, "notice", /could not start/);
});

test("a fixed --env value is masked in a failed run's last words", async () => {
  const { web, worker } = await team("web", "api");
  await worker("api", 'echo "cannot use $WORD" >&2; exit 1', { env: "WORD=plum-orchard" });
  await web.lib.ask({ text: "Port?", to: "api" });
  expect((await web.run("health")).stdout).toContain("cannot use [masked]");
});

test("an overdue read-only run is stopped and passed on; cancelling stops a run too", async () => {
  const { boss, api, db, worker, pass, idle } = await team("boss", "api", "db");
  for (const name of ["api", "db"]) await worker(name, "echo $$ >pid; sleep 600");
  const { id } = await boss.lib.dispatch({ text: "Do it", to: "api", fallback: "db", due: "2m" });
  const first = await until("api's run", () => linesIn(join(api.cwd, "pid"))[0]);
  pass(3 * MINUTE);
  expect(await boss.lib.tasks()).toMatchObject([{ owner: "db" }]);
  const second = await until("db's run", () => linesIn(join(db.cwd, "pid"))[0]);
  await boss.lib.tasksCancel({ id });
  await idle();
  expect([first, second].map(hasEnded)).toEqual([true, true]);
});

test("a run hands part of its task to a peer", async () => {
  const { boss, worker, idle } = await team("boss", "api", "db");
  await worker("api", 'mesh dispatch "The table" --to db --queue >/dev/null && mesh tasks');
  const { id } = await boss.lib.dispatch({ text: "Invoices", to: "api" });
  expect((await arrival(boss.lib, "answer")).text).toMatch(new RegExp(`\\n  \\w+ api -> db .*part of ${id}`));
  await idle();
});

test("a live session comes before the worker", async () => {
  const { web, api, worker, listen, operator } = await team("web", "api");
  const monitor = await listen("api");
  await worker("api", "echo worker");
  const { id } = await web.lib.ask({ text: "Who?", to: "api", timeout: 0 });
  await until("the monitor to print it", () => monitor.stdout.includes(id));
  await operator.tick();
  await api.lib.reply({ id, text: "session" });
  expect(await operator.workerList()).toMatchObject([{ used: 0 }]);
});

test("a sandboxed sender starts nothing, and mesh up covers it", async () => {
  const { web, world, worker } = await team("web", "api");
  await worker("api", "echo answered");
  const sandboxed = web.with({ CODEX_SANDBOX_NETWORK_DISABLED: "1" });
  expect(await sandboxed.json("ask", "First?", "--to", "api")).toMatchObject({ status: "queued", reachable: false });
  const up = world.operator.start("up", "--port", "0");
  await until("up", () => up.stdout);
  await arrival(web.lib, "answer");
  expect((await sandboxed.json("ask", "Second?", "--to", "api")).answer).toBe("answered");
});

test("a worker's result is a verdict only when it says so, and a broken reviewer is unavailable", async () => {
  const { web, worker, idle } = await team("web", "api");
  writeFileSync(join(web.cwd, "draft.md"), "Hello");
  const gate = () => web.run("gate", "--path", "draft.md");
  await worker("api", "exit 1");
  await web.ok("review", "request", "Check it", "--to", "api", "--path", "draft.md");
  await arrival(web.lib, "notice");
  expect(await gate()).toMatchObject({ code: 6, stdout: expect.stringContaining("unavailable") });
  await worker("api", "echo 'APPROVE: reads well'");
  await arrival(web.lib, "approval");
  expect((await gate()).code).toBe(0);
  await worker("api", "echo 'Approve of this I cannot'");
  writeFileSync(join(web.cwd, "draft.md"), "Hello again");
  await web.ok("review", "request", "And now", "--to", "api", "--path", "draft.md");
  await arrival(web.lib, "notice", /gave no clear APPROVE or BLOCK: its answer starts with something else/);
  await idle();
  expect((await gate()).code).toBe(6);
});

const NOTE = "mesh reply $MESH_MESSAGE_ID";

test.each([
  ["dispatch", `${NOTE} "Cloned the repository" >/dev/null; ${AWAIT_GO}; echo "2 tests fail"`],
  ["dispatch", `${NOTE} "2 tests fail"; ${AWAIT_GO}`],
  ["ask", `${NOTE} "Looking into it, 5 minutes" >/dev/null; ${AWAIT_GO}; echo "2 tests fail"`],
])("what a run says on the way closes no %s, and its result does", async (command, script) => {
  const { boss, api, worker, operator } = await team("boss", "api");
  await worker("api", script);
  const { id } = await boss.lib[command]({ text: "Test it", to: "api", ...(command === "ask" && { timeout: 0 }) });
  await until("the note", async () => (await boss.lib.inbox()).length > 0);
  expect(await api.lib.inbox()).toMatchObject([{ id, open: true }]);
  writeFileSync(join(api.cwd, "go"), "");
  expect((await arrival(boss.lib, "answer")).text).toBe("2 tests fail");
  expect([await api.lib.inbox(), await operator.tasks()]).toEqual([[], []]);
});

test.each([
  ["the run answered already", `${NOTE} 8080 >/dev/null`, () => {}],
  ["the question expired", "true", ({ pass, boss }) => pass(10 * MINUTE) ?? boss.lib.inbox()],
  ["the thread was resolved", "true", ({ boss }, id) => boss.lib.reply({ id, text: "Never mind", tag: "resolved" })],
])("a result is delivered although %s", async (_, first, meanwhile) => {
  const mesh = await team("boss", "api");
  await mesh.worker("api", `${first}; touch begun; ${AWAIT_GO}; echo Thanks`);
  const { id } = await mesh.boss.lib.ask({ text: "Port?", to: "api", timeout: 0, ttl: "5m" });
  await until("the run", () => existsSync(join(mesh.api.cwd, "begun")));
  await meanwhile(mesh, id);
  writeFileSync(join(mesh.api.cwd, "go"), "");
  await arrival(mesh.boss.lib, "answer", /Thanks/);
});

test.each(["tasksCancel", "tasksMove"])("a run stopped by %s still hands over its output", async (stop) => {
  const { boss, api, worker, operator } = await team("boss", "api", "db");
  await worker("api", "echo migrated 3 of 9 tables; touch begun; sleep 600", { write: true });
  const { id } = await boss.lib.dispatch({ text: "Migrate", to: "api" });
  await until("the run", () => existsSync(join(api.cwd, "begun")));
  await operator[stop]({ id, ...(stop === "tasksMove" && { to: "db" }) });
  expect((await arrival(boss.lib, "reply", /3 of 9/)).marks.join()).toContain("was stopped");
  expect(await operator.tasks()).toHaveLength(stop === "tasksMove" ? 1 : 0);
});

test("a task resumes after a limit although its run sent a note", async () => {
  const { boss, worker } = await team("boss", "api");
  await worker(
    "api",
    `[ -e once ] && echo built && exit; touch once; ${NOTE} "On it"; echo 'retry in 1s' >&2; exit 75`,
  );
  await boss.lib.dispatch({ text: "Build", to: "api" });
  await arrival(boss.lib, "answer", /built/);
});

test("a failed write run that prints a limit's words is no limit, and its output is no answer", async () => {
  const { boss, api, worker, operator, idle } = await team("boss", "api");
  await worker("api", 'echo run >>runs; echo "rate limit test with $KEY: retry in 1s"; exit 1', {
    write: true,
    env: "KEY=plum-orchard",
  });
  const asked = await boss.run("ask", "Charge?", "--to", "api");
  expect([asked.code, asked.stdout]).toEqual([5, expect.stringContaining("exit status 1")]);
  await arrival(boss.lib, "reply", /rate limit test with \[masked\]/);
  await operator.tick();
  await idle();
  expect((await operator.workerList())[0].state).not.toBe("paused");
  expect(linesIn(join(api.cwd, "runs"))).toHaveLength(1);
});

test("a write run that ends well in silence keeps its task from the fallback", async () => {
  const { boss, worker, operator, pass } = await team("boss", "api", "db");
  await worker("api", "true", { write: true });
  await worker("db", "echo again");
  await boss.lib.dispatch({ text: "Charge", to: "api", fallback: "db" });
  await arrival(boss.lib, "notice", /may have done the work/);
  pass(10 * MINUTE);
  await operator.tick();
  expect(await operator.tasks()).toMatchObject([{ owner: "api", state: "taken", attempt: 1 }]);
});

test("a verdict on a review that was withdrawn meanwhile arrives as a reply", async () => {
  const { web, api, worker } = await team("web", "api");
  writeFileSync(join(web.cwd, "draft.md"), "Hello");
  await worker("api", `touch begun; ${AWAIT_GO}; echo "APPROVE: reads well"`);
  const { id } = await web.json("review", "request", "Check it", "--to", "api", "--path", "draft.md");
  await until("the run", () => existsSync(join(api.cwd, "begun")));
  await web.ok("review", "withdraw", id);
  writeFileSync(join(api.cwd, "go"), "");
  await arrival(web.lib, "reply", /reads well/);
});

test("a pause and a budget that were timed by a wrong clock end with it", async () => {
  const { web, api, world, worker } = await team("web", "api");
  await worker("api", "echo here", { budget: 1 });
  const ahead = world.domain({ now: () => Date.now() + 400 * 24 * 60 * MINUTE });
  ahead.store.write(() => endRun(ahead, beginRun(ahead, api.id, [], false), "limit", "", ahead.now() + MINUTE));
  expect((await web.lib.ask({ text: "There?", to: "api" })).answer).toBe("here");
  await expect(web.lib.dispatch({ text: "More", to: "api" })).rejects.toThrow(/budget/);
});

test("a run hands over only the files in its folder, and the copies that it was given", async () => {
  const { web, api, world, worker, operator } = await team("web", "api");
  const outside = join(world.dir, "api-private");
  mkdirSync(outside);
  mkdirSync(join(api.cwd, "docs"));
  writeFileSync(join(outside, "diary.md"), "Dear diary");
  writeFileSync(join(api.cwd, "own.md"), "Own notes");
  writeFileSync(join(web.cwd, "given.md"), "Given notes");
  symlinkSync(join(outside, "diary.md"), join(api.cwd, "docs/linked.md"));
  symlinkSync(outside, join(api.cwd, "away"));
  const refused = [
    "mesh send One --to web --attach ../api-private/diary.md",
    "mesh send Two --to web --attach ../api-private/missing.md",
    "mesh remember --file away/diary.md",
    "mesh remember --file - < away/diary.md",
    "mesh remember --file /dev/fd/5 5< away/diary.md",
    "mesh review request Three --to web --path docs/linked.md",
    "(cd away; mesh review request Four --to web --working)",
    "mesh gate --path away/diary.md",
    "mesh memory import docs",
  ];
  const allowed = [
    'mesh send Five --to web --attach own.md --attach "$MESH_MESSAGE_ATTACHMENTS"',
    "mesh remember --file docs/../own.md",
    "echo Piped | mesh remember --file -",
    "bash -c 'mesh remember --file <(echo Substituted)'",
  ];
  const script = [...refused, ...allowed].map((line) => `${line} 2>&1 | grep -c "outside this agent"`);
  await worker("api", `${script.join("\n")}; true`, { write: true });
  const { answer } = await web.lib.ask({ text: "Show me", to: "api", attach: ["given.md"], timeout: 120 });
  expect(answer.split("\n")).toEqual([...refused.map(() => "1"), ...allowed.map(() => "0")]);
  const log = JSON.stringify(await operator.log());
  for (const text of ["Five", "Own notes", "Piped", "Substituted"]) expect(log).toContain(text);
  expect(log).not.toContain("diary");
}, 120_000);

test("a worker that writes waits while an agent without hooks is at work in its folder", async () => {
  const { web, api, world, worker, operator, pass } = await team("web", "api");
  await worker("api", "echo worker", { write: true });
  await api.ok("read");
  expect((await web.lib.ask({ text: "After a script?", to: "api" })).answer).toBe("worker");
  await api.with({ GEMINI_CLI: "1" }).ok("read");
  expect(await web.lib.ask({ text: "After an agent?", to: "api" })).toMatchObject({
    status: "queued",
    reachable: false,
  });
  await operator.tick();
  expect(await operator.workerList()).toMatchObject([{ used: 1 }]);
  const stamp = join(world.paths.state, "stamps", recipientKey("team", api.id), "worked");
  utimesSync(stamp, 1e9, 1e9);
  pass(6 * MINUTE);
  await web.lib.status();
  await until("the second run", async () => (await operator.workerList())[0].used === 2);
});

test("a worker that writes waits for the turn of a session that has no receiver", async () => {
  const { world, asker, ledger, open } = await worldWith("gemini");
  const operator = world.operator.library();
  await operator.workerSet({ node: "ledger", command: ["sh", "-c", "echo worker"], write: true });
  const session = open();
  await session.fire("SessionStart");
  const mesh = world.domain();
  await session.fire("BeforeAgent", { prompt: "Edit the files" });
  await asker.ask({ text: "Who?", to: "ledger", timeout: 0 });
  expect(waitingFor(mesh, workerOf(mesh, ledger.id))).toEqual([]);
  await session.fire("SessionEnd");
  await arrival(asker, "answer", /worker/);
});

test("mail that only a worker saw is no repeat to the agent", async () => {
  const { web, api, worker, idle } = await team("web", "api");
  await worker("api", "exit 1");
  await web.lib.ask({ text: "Who?", to: "api" });
  await idle();
  expect(await api.lib.inbox()).toMatchObject([{ text: "Who?", repeat: false }]);
});
