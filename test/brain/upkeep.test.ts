import { existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SCHEDULE_COUNT, SCHEDULE_TEXT_BYTES } from "../../src/work/limits.js";
import { until } from "../helpers/until.js";
import { makeWorld } from "../helpers/world.js";
import { bareRepository } from "../links/machines.js";
import { arrival, HOUR, linesIn, MINUTE, team } from "./helpers.js";

async function startUp(world) {
  const up = world.operator.start("up", "--port", "0", "--json");
  await until("mesh up to listen", () => up.stdout.endsWith("\n") || up.child.exitCode !== null);
  return Object.assign(up, JSON.parse(up.stdout));
}

const darkIn = async (shell) => (await shell.run("health", "--json")).json.parts.filter(({ ok }) => !ok);

test("a schedule is in the user's time zone, across a change of the clocks", async () => {
  const { world } = await team("ci");
  const tokyo = await world.operator
    .with({ TZ: "Asia/Tokyo" })
    .json("schedule", "add", "0 9 * * *", "Report", "--to", "ci");
  expect(tokyo).toMatchObject({ timezone: "Asia/Tokyo", next: expect.stringContaining("T00:00:00") });
  let now = Date.parse("2031-03-29T07:00Z");
  const operator = world.operator.library({ now: () => now });
  await operator.scheduleRemove({ id: tokyo.id });
  const paris = await operator.scheduleAdd({
    cron: " 0  9 * * SAT,sun ",
    text: "Report",
    to: "ci",
    timezone: "europe/paris",
  });
  expect(paris.next).toBe("2031-03-29T08:00:00.000Z");
  now += HOUR;
  await operator.tick();
  expect(await operator.scheduleList()).toMatchObject([{ next: "2031-03-30T07:00:00.000Z" }]);
});

test.each([
  ["30 1 * * *", "America/New_York", "2031-11-02T04:00Z", 1],
  ["30 2 * * *", "Europe/Paris", "2031-10-25T23:00Z", 1],
  ["0,30 1 * * *", "America/New_York", "2031-11-02T04:00Z", 2],
  ["*/30 1 * * *", "America/New_York", "2031-11-02T04:00Z", 4],
  ["15,45 2 * * *", "America/New_York", "2031-03-09T05:00Z", 1],
  ["30 * * * *", "America/New_York", "2031-11-02T04:00Z", 4],
])("the schedule %s in %s keeps its count when the clocks change", async (cron, timezone, start, count) => {
  const { world, ci } = await team("ci");
  let now = Date.parse(start);
  const operator = world.operator.library({ now: () => now });
  await operator.scheduleAdd({ cron, text: "Report", to: "ci", timezone });
  for (let step = 0; step < 8; step++) {
    now += 30 * MINUTE;
    await operator.tick();
    await ci.lib.read();
  }
  expect(await operator.tasks()).toHaveLength(count);
});

test.each([
  ["0 9 */5 * tue", "2031-03-11"],
  ["0 9 4 * */3", "2031-05-04"],
  ["0 9 20 * tue", "2031-03-04"],
])("%s joins day and weekday as cron does", async (cron, day) => {
  const { world } = await team("ci");
  const operator = world.operator.library({ now: () => Date.parse("2031-03-02T00:00Z") });
  expect((await operator.scheduleAdd({ cron, text: "Report", to: "ci", timezone: "UTC" })).next).toContain(day);
});

test.each([
  ["a year", 365 * 24 * HOUR, "2031-03-02T09:00"],
  ["an hour, so that nothing fires twice", HOUR, "2031-03-03T09:00"],
])("a schedule follows a clock that is put back by %s", async (_, ahead, next) => {
  const { world } = await team("ci");
  let now = Date.parse("2031-03-02T08:30Z");
  const operator = world.operator.library({ now: () => now });
  await operator.scheduleAdd({ cron: "0 9 * * *", text: "Report", to: "ci", timezone: "UTC" });
  for (const step of [ahead, -ahead]) {
    now += step;
    await operator.tick();
  }
  expect((await operator.scheduleList())[0].next).toContain(next);
});

test("unread firings of two schedules wait once each, in the order of their latest", async () => {
  const { world, ci } = await team("ci");
  let now = Date.parse("2031-03-02T00:00Z");
  const operator = world.operator.library({ now: () => now });
  await operator.scheduleAdd({ cron: "0 9 * * *", text: "Start", to: "ci", timezone: "UTC" });
  await operator.scheduleAdd({ cron: "0 17 * * *", text: "Stop", to: "ci", timezone: "UTC" });
  for (let step = 0; step < 5; step++) {
    now += 12 * HOUR;
    await operator.tick();
  }
  expect((await ci.lib.read()).map(({ text }) => text)).toEqual(["Stop", "Start"]);
});

test("a schedule outlives a node that leaves", async () => {
  const { ci, api, db, operator, pass, world } = await team("ci", "api", "db");
  await operator.scheduleAdd({ cron: "@hourly", text: "Report", to: "ci", fallback: "api,db" });
  await Promise.all([ci.lib.leave(), db.lib.leave()]);
  pass(HOUR);
  await operator.tick();
  expect(await operator.tasks()).toMatchObject([{ owner: "api" }]);
  await api.lib.leave();
  expect(await world.operator.run("health")).toMatchObject({
    code: 4,
    stdout: expect.stringContaining("its project is no longer in the mesh"),
  });
});

test("after a sleep, missed times fire once, however many processes race", async () => {
  const { world, ci } = await team("ci");
  const earlier = world.operator.library({ now: () => Date.now() - 3 * 366 * 24 * HOUR });
  await earlier.scheduleAdd({ cron: "@yearly", text: "Report", to: "ci" });
  expect(await darkIn(ci)).toMatchObject([{ detail: expect.stringContaining("nothing fired it") }]);
  await Promise.all([1, 2, 3, 4].map(() => world.operator.ok("tick")));
  expect(await ci.lib.read()).toMatchObject([{ kind: "task", from: "operator", text: "Report" }]);
  expect(await world.operator.ok("tick")).toBe("");
  expect(await ci.lib.tasks()).toHaveLength(1);
});

test("a schedule under a hold is skipped, and says so once", async () => {
  const { ci, operator, pass } = await team("ci");
  await operator.scheduleAdd({ cron: "@hourly", text: "Deploy", to: "ci" });
  await operator.hold({ text: "Freeze" });
  for (const expected of [["schedule"], []]) {
    pass(HOUR);
    expect((await operator.tick()).findings.map(({ type }) => type)).toEqual(expected);
  }
  expect(await ci.lib.tasks()).toEqual([]);
});

test("a bad schedule is refused with the cause", async () => {
  const { operator, world } = await team("ci");
  const add = (more) => operator.scheduleAdd({ cron: "@daily", text: "x", to: "ci", ...more });
  for (const cron of ["61 * * * *", "daily", "* * *", "2031-01-01T10:00:00"])
    await expect(add({ cron })).rejects.toThrow(/not a cron/);
  await expect(add({ cron: "0 0 30 2 *" })).rejects.toThrow(/never comes/);
  await expect(add({ timezone: "Europe/Pariss" })).rejects.toThrow(/Did you mean "Europe\/Paris"/);
  await expect(add({ text: "x".repeat(SCHEDULE_TEXT_BYTES + 1) })).rejects.toThrow(/limited to/);
  await add();
  const path = join(world.paths.config, "schedules.json");
  writeFileSync(path, JSON.stringify(Array(SCHEDULE_COUNT).fill(JSON.parse(readFileSync(path, "utf8"))[0])));
  await expect(add()).rejects.toThrow(/takes 200 schedules/);
});

test("a node that misses its interval is dark and reported once; one that declared none is only quiet", async () => {
  const { world, operator, pass, now } = await team("idle");
  const cron = await world.join("backup", { agent: "script", every: "1h" });
  pass(70 * MINUTE);
  expect((await operator.health()).ok).toBe(true);
  pass(HOUR);
  expect((await operator.health()).parts.filter(({ ok }) => !ok)).toMatchObject([{ part: "node backup" }]);
  expect((await operator.tick()).findings).toMatchObject([{ type: "missed-check-in" }]);
  expect((await operator.tick()).findings).toEqual([]);
  await cron.library({ now }).inbox();
  expect((await operator.health()).ok).toBe(true);
});

test("with the database dead, health gives its last success and the alert fires once, for the operator only", async () => {
  const world = makeWorld();
  const web = await world.join("web");
  const alerts = join(world.dir, "alerts");
  await world.operator.ok("config", "set", "health.alert", `cat >>${alerts}`);
  await world.operator.ok("health");
  const sound = readFileSync(world.paths.database);
  writeFileSync(world.paths.database, "rubbish");
  expect(await darkIn(web.with({ CLAUDECODE: "1" }))).toMatchObject([
    { part: "store", detail: expect.stringContaining("damaged"), last_success: expect.any(String) },
  ]);
  expect(existsSync(alerts)).toBe(false);
  for (const command of ["tick", "health"]) expect((await world.operator.run(command)).code).toBe(4);
  rmSync(world.paths.database);
  expect(await darkIn(world.operator)).toMatchObject([{ detail: expect.stringContaining("is gone") }]);
  writeFileSync(world.paths.database, sound);
  await world.operator.ok("health");
  expect(linesIn(alerts)).toEqual([expect.stringMatching(/^DARK store: .*damaged.*last success/), "BACK store"]);
});

test("a tick that fails in a part with no check of its own is dark until a round passes", async () => {
  const { world } = await team("api");
  const { store } = world.domain();
  store.db.exec("ALTER TABLE graph_cursors RENAME TO mislaid");
  expect((await world.operator.run("tick")).code).toBe(4);
  expect(await darkIn(world.operator)).toMatchObject([
    { part: "mesh tick", detail: expect.stringContaining("graph_cursors") },
  ]);
  store.db.exec("ALTER TABLE mislaid RENAME TO graph_cursors");
  await world.operator.ok("tick");
  expect(await darkIn(world.operator)).toEqual([]);
});

test("an alert command that fails is itself dark, and is tried again", async () => {
  const { world, operator, pass } = await team();
  await world.join("backup", { every: "1m" });
  pass(HOUR);
  await operator.configSet({ key: "health.alert", value: "echo no route >&2; exit 7" });
  for (const _ of [1, 2])
    expect((await operator.health()).parts.at(-1)).toMatchObject({
      part: "alert",
      detail: expect.stringContaining("exited 7 (no route)"),
    });
});

/** A team whose alerts are lines in a file, and whose node `backup` is an hour late. */
async function withAlerts() {
  const made = await team();
  const path = join(made.world.dir, "alerts");
  await made.world.join("backup", { every: "1m" });
  await made.operator.configSet({ key: "health.alert", value: `cat >>${path}` });
  made.pass(HOUR);
  return { ...made, alerts: () => linesIn(path).map((line) => line.replace(/:.*/, "")) };
}

test("checks at the same moment send one alert", async () => {
  const { world, now, alerts } = await withAlerts();
  await Promise.all([1, 2, 3].map(() => world.operator.library({ now }).health()));
  expect(alerts()).toEqual(["DARK node backup (team)"]);
});

test("a part that could not be checked is not said to be back", async () => {
  const { world, operator, alerts } = await withAlerts();
  await operator.health();
  writeFileSync(join(world.paths.config, "schedules.json"), "{");
  await operator.health();
  expect(alerts()).toEqual(["DARK node backup (team)", "DARK node backup (team)", "DARK a check (team)"]);
  world.domain().store.db.exec("ALTER TABLE places RENAME TO misplaced");
  await operator.health();
  expect(alerts().filter((line) => !line.startsWith("DARK"))).toEqual([]);
});

test("a second node of a project alerts while the first is dark", async () => {
  const { world, operator, pass, alerts } = await withAlerts();
  const second = await world.join("backup", { folder: "elsewhere", every: "2h" });
  await operator.health();
  pass(3 * HOUR);
  await operator.health();
  expect(alerts()).toContain(`DARK node backup ${second.id} (team)`);
});

test("in a linked mesh, a part that is listed only while dark is written to the operator each time", async () => {
  const { world, operator } = await team("api");
  await operator.configSet({ key: "links.auto-sync", value: "off" });
  await operator.linkAdd({ kind: "git", url: bareRepository(world) });
  for (const content of ["{", "[]", "{"]) {
    writeFileSync(join(world.paths.config, "schedules.json"), content);
    await operator.tick();
  }
  expect(await operator.inbox()).toMatchObject(Array(2).fill({ text: expect.stringContaining("schedules.json") }));
});

test("in a linked mesh, a part that goes dark is written to the operator once", async () => {
  const { world, operator, worker } = await team("api");
  await operator.configSet({ key: "links.auto-sync", value: "off" });
  await operator.linkAdd({ kind: "git", url: bareRepository(world) });
  await worker("api", "true");
  rmSync(join(world.dir, "api"), { recursive: true });
  await operator.tick();
  await operator.tick();
  expect(await operator.inbox()).toMatchObject([{ text: expect.stringMatching(/worker api is dark.*gone/) }]);
});

test("mesh up is one instance, stops cleanly, and recovers after kill -9", async () => {
  const { world, web } = await team("web");
  const first = await startUp(world);
  const graph = await fetch(new URL("/api/graph", first.url), { headers: { authorization: `Bearer ${first.token}` } });
  expect(graph.status).toBe(200);
  expect(await world.operator.run("up", "--port", "0")).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("already running"),
  });
  expect((await web.with({ MESH_AS: "web" }).run("up")).code).toBe(2);
  const old = new Date(Date.now() - HOUR);
  utimesSync(join(world.paths.state, "heartbeats/up"), old, old);
  expect(await darkIn(web)).toMatchObject([{ part: "mesh up", detail: expect.stringContaining("stopped responding") }]);
  first.child.kill("SIGKILL");
  await first.done;
  expect(await darkIn(web)).toMatchObject([{ part: "mesh up", detail: expect.stringContaining("died") }]);
  const second = await startUp(world);
  expect(await darkIn(web)).toEqual([]);
  second.child.kill("SIGTERM");
  expect(await second.done).toMatchObject({ code: 0, stderr: "" });
  expect(await darkIn(web)).toEqual([]);
});

test("mesh up serves a mesh made after it started, and outlives a broken part, which health names", async () => {
  const world = makeWorld();
  const up = await startUp(world);
  const ci = await world.join("ci");
  await world.operator.ok("schedule", "add", "* * * * * *", "Report", "--to", "ci");
  const lib = ci.library();
  await lib.reply({ id: (await arrival(lib, "task")).id, text: "Reported" });
  const path = join(world.paths.config, "schedules.json");
  const sound = readFileSync(path, "utf8");
  writeFileSync(path, "{");
  await until("the fault", () => up.stderr.includes("schedules.json"));
  expect(await darkIn(ci)).toContainEqual(
    expect.objectContaining({ part: "mesh up", detail: expect.stringContaining("not valid JSON") }),
  );
  writeFileSync(path, sound.replace("Report", "Again"));
  await arrival(lib, "task", /Again/);
  up.child.kill("SIGTERM");
  await up.done;
});
