import { expect, test } from "vitest";
import { clone, git, gitPair, machine, texts } from "./machines.js";

// Put together here, so that no scanner takes this file for a leak.
const credential = ["AKIA", "QWERTYUIOPASDFGH"].join("");

test("a credential stays at home, leaves no gap, and goes once it is released", async () => {
  const { api, web, remote } = await gitPair();
  const sent = await web.shell.run("send", `Use ${credential}`, "--to", "api", "--json");
  const { id } = JSON.parse(sent.stdout);
  expect(sent.stderr).toContain(`api will not get ${id} unless the operator releases it`);
  await web.node.send({ text: "harmless", to: "api" });
  expect((await web.shell.run("sync")).stderr).toContain(`${id} is in quarantine`);
  expect(git(api.world, remote, "log", "-p")).not.toContain(credential);
  expect((await web.node.show({ id })).links).toEqual([]);
  expect(texts(await web.node.inbox())).toEqual([expect.stringMatching(`${id} .*credential`)]);
  await web.sync();
  await api.sync();
  expect(texts(await api.node.inbox())).toEqual(["harmless"]);
  expect((await api.op.linkList()).machines).toMatchObject([{ missing: 0 }]);

  await web.op.quarantineRelease({ id });
  await web.sync();
  await api.sync();
  expect(texts(await api.node.inbox())).toContain(`Use ${credential}`);
  expect((await web.node.show({ id })).links).toHaveLength(1);
});

test("a credential in a role, which the envelope holds, does not leave either", async () => {
  const { api, web, remote } = await gitPair();
  await web.node.contract({ role: `Knows ${credential}` });
  await web.sync();
  expect(git(api.world, remote, "log", "-p")).not.toContain(credential);
  expect(git(api.world, remote, "log", "-p")).toContain("Knows [masked]");
});

test("a credential between two nodes of one machine is delivered, and only its envelope leaves", async () => {
  const { api, web, remote } = await gitPair();
  const ops = (await web.world.join("ops")).library();
  await web.node.send({ text: `Use ${credential}`, to: "ops" });
  await web.sync();
  expect(texts(await ops.inbox())).toEqual([`Use ${credential}`]);
  await web.sync();
  expect((await web.sync()).sent).toBe(0);
  await api.sync();
  expect(git(api.world, remote, "log", "-p")).not.toContain(credential);
  expect(await web.op.quarantineList()).toEqual([]);
  expect((await api.op.linkList()).machines).toMatchObject([{ missing: 0 }]);
});

test("forget reaches the other machine, the newest commit and a fresh clone, and memory crosses too", async () => {
  const { api, web, remote } = await gitPair();
  const { id } = await web.node.send({ text: "regrettable words", to: "api" });
  await web.node.remember({ text: "Invoices round to even.", kind: "summary" });
  await web.sync();
  await api.sync();
  await api.node.read();
  await api.sync();
  expect(texts(await api.node.recall({ query: "invoices", keyword: true }))).toEqual(["Invoices round to even."]);
  const copy = clone(api.world, remote);
  expect(copy.git("grep", "-l", "regrettable").trim().split("\n")).toHaveLength(4);
  expect(copy.read("maillog/web.md")).toContain("Invoices round to even.");

  await web.op.forget({ id });
  await web.sync();
  await api.sync();
  expect(JSON.stringify(await api.op.show({ id }))).not.toContain("regrettable");
  copy.pull();
  expect(copy.git("grep", "-h", "")).not.toContain("regrettable");

  const fresh = await machine();
  for (const { key } of [api, web]) await fresh.op.linkTrust({ key });
  const { sync } = await fresh.op.linkAdd({ kind: "git", url: remote });
  expect(sync[0].skipped).toEqual([]);
  expect(await fresh.op.quarantineList()).toEqual([]);
});
