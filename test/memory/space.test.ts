import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { beyond, parseCap } from "../../src/log/caps.js";
import { until } from "../helpers/until.js";
import { makeWorld } from "../helpers/world.js";

const DAY = 86_400_000;

test("a cap is days, a size or both, and nothing that could be a slip", () => {
  expect([" ALL", "90d", "2 weeks", "1.5 GB", "500mb , 1d"].map(parseCap)).toEqual([
    {},
    { age: 90 * DAY },
    { age: 14 * DAY },
    { bytes: 1.5 * 2 ** 30 },
    { age: DAY, bytes: 500 * 2 ** 20 },
  ]);
  expect(["", "90", "500m", "3 months", "0d", "0MB", "1d,2d", "1d,", "off"].filter(parseCap)).toEqual([]);
});

test("what a cap keeps is the newest, and as much as fits", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 9 }));
  const property = fc.property(sizes, fc.nat(40), fc.nat(12), (list, bytes, age) => {
    const all = list.map((size, index) => ({ bytes: size, at: -index }));
    const items = all.filter((one) => one.bytes <= bytes);
    const removed = beyond({ bytes, age }, 0, all);
    const gone = removed.filter((one) => items.includes(one));
    expect(removed.length - gone.length, "what could never fit goes").toBe(all.length - items.length);
    const kept = items.slice(0, items.length - gone.length);
    const fits = (some) => some.reduce((sum, one) => sum + one.bytes, 0) <= bytes && some.every(({ at }) => -at <= age);
    expect([...kept, ...gone]).toEqual(items);
    expect([fits(kept), gone.length > 0 && fits([...kept, gone[0]])]).toEqual([true, false]);
  });
  fc.assert(property, { seed: 7 });
});

test("status shows the space that a cap has freed", async () => {
  const world = makeWorld();
  const [web, api] = [await world.join("web"), await world.join("api")];
  const operator = world.operator.library();
  writeFileSync(join(web.cwd, "dump"), "a".repeat(3 * 2 ** 20));
  await web.ok("send", "The dump", "--to", "api", "--attach", "dump");
  await api.library().read({});
  expect((await operator.status()).notes.join()).not.toContain("Free in");
  await operator.configSet({ key: "keep.attachments", value: "1KB" });
  await operator.gc({});
  expect((await operator.status()).notes.join()).toMatch(/Free in the database, and reused first: 3(\.\d)? MB/);
});

test("capped attachments go oldest first, but never before their message is read and answered", async () => {
  const world = makeWorld();
  const [web, api] = [await world.join("web"), await world.join("api")];
  const [sender, reader, operator] = [web.library(), api.library(), world.operator.library()];
  const attach = (letter) => {
    writeFileSync(join(web.cwd, letter), letter.repeat(4096));
    return { text: `File ${letter}`, to: "api", attach: [letter] };
  };
  const asked = await sender.ask({ ...attach("a"), timeout: 0 });
  const old = await sender.send(attach("b"));
  const fileOf = async ({ id }) => (await reader.show({ id })).attachments[0];
  const copy = (await fileOf(old)).path;
  await reader.read({});
  const [unread, newest] = [await sender.send(attach("c")), await sender.send(attach("d"))];
  await reader.read({ ids: [newest.id] });
  expect((await operator.gc({})).capped).toBeUndefined();
  expect((await operator.status()).notes).toContain("Space used by attachments: 16 KB (keep.attachments: all)");

  await operator.configSet({ key: "keep.attachments", value: "5KB" });
  expect(await web.ok("gc")).toContain("Removed 1 attachment and 0");
  expect(await fileOf(old)).toMatchObject({ path: null, missing: expect.stringContaining("keep.attachments") });
  expect(existsSync(copy)).toBe(false);
  for (const kept of [asked, unread, newest]) expect(readFileSync((await fileOf(kept)).path)).toHaveLength(4096);
  expect((await reader.show({ id: old.id })).text).toBe("File b");
});

test("a task that has moved keeps its file under a cap, for its new owner", async () => {
  const world = makeWorld();
  const [web, api, ops] = [await world.join("web"), await world.join("api"), await world.join("ops")];
  const operator = world.operator.library();
  writeFileSync(join(web.cwd, "plan"), "p".repeat(4096));
  await operator.configSet({ key: "keep.attachments", value: "1KB" });
  const { id } = await web.library().dispatch({ text: "Do it", to: "api", queue: true, attach: ["plan"] });
  await api.library().read({});
  await operator.tasksMove({ id, to: "ops" });
  await api.library().read({});
  expect((await operator.gc({})).capped).toBeUndefined();
  expect(readFileSync((await ops.library().inbox())[0].attachments[0].path)).toHaveLength(4096);
});

test.each(["tick", "up"])("%s erases conversations past their cap, and they are not read in again", async (how) => {
  const world = makeWorld();
  const web = await world.join("web");
  const operator = world.operator.library();
  const turn = (content, days) => {
    const timestamp = new Date(Date.now() - days * DAY).toISOString();
    return `${JSON.stringify({ type: "user", message: { content }, timestamp, cwd: web.cwd })}\n`;
  };
  const folder = join(world.home, ".claude/projects/any");
  mkdirSync(folder, { recursive: true });
  const turns = turn("Refunds use the ledger", 40) + turn("Refunds use the queue", 2);
  writeFileSync(join(folder, "first.jsonl"), turns);
  await operator.memoryImport({ sessions: true });
  await web.library().remember({ text: "Refunds are in cents" });
  const found = async () => (await operator.recall({ query: "refunds", keyword: true })).map(({ text }) => text).sort();
  expect(await found()).toHaveLength(3);

  await operator.configSet({ key: "keep.conversations", value: "30d" });
  await (how === "up" ? world.warmUp() : operator.tick({}));
  await until("the old turn to go", async () => (await found()).length < 3);
  writeFileSync(join(folder, "fork.jsonl"), turns);
  await operator.memoryImport({ sessions: true });
  expect(await found()).toEqual(["Refunds are in cents", "Refunds use the queue"]);
  expect(await web.ok("status")).toMatch(/mesh.db \([\d.]+ [KM]B\)/);
  expect(await world.operator.ok("status")).toMatch(/conversations: \d+ bytes \(keep.conversations: 30d\)/);
});
