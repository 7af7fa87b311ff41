import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isName, nameFrom } from "../../src/directory/names.js";
import { addresseesOf, envelopeFor, writerOf } from "../../src/log/agents.js";
import { connect } from "../../src/store/sqlite.js";
import { until } from "../helpers/until.js";
import { makeWorld } from "../helpers/world.js";
import { bareRepository, git, linkAll, machine } from "../links/machines.js";
import { inboxOf, repository, shopWithWorktrees, worktree } from "./shop.js";

const addresses = async (agent, project = "shop") =>
  (await agent.peers()).find((peer) => peer.project === project).sessions.map(({ address }) => address);

test("each worktree is an agent with no further join, and peers still lists projects", async () => {
  const { api, shells } = await shopWithWorktrees();
  const peers = await api.peers();
  expect(peers.map(({ project }) => project)).toEqual(["api", "shop"]);
  expect(peers[1].sessions.map(({ address, branch }) => [address, branch])).toEqual([
    ["shop/main", "trunk"],
    ["shop/cart", "feat/cart"],
    ["shop/docs", "feat/docs"],
  ]);
  expect(await shells.cart.ok("brief")).toMatch(/shop\/cart\. .*shop\/main on "trunk", shop\/docs on "feat\/docs"/);
  const typo = await shells.api.run("ask", "Ready?", "--to", "shop/crat");
  expect([typo.code, typo.stderr]).toEqual([2, expect.stringContaining("shop/cart")]);
});

test("mail to one agent is for it alone, and so is the answer", async () => {
  const { main, cart, docs, api, shells } = await shopWithWorktrees();
  const { id } = await cart.ask({ text: "Is the schema final?", to: "Shop/Main", timeout: 0 });
  expect([await inboxOf(cart), await inboxOf(docs)]).toEqual([[], []]);
  expect(await main.inbox()).toMatchObject([{ id, from: "shop", from_id: shells.main.id, from_address: "shop/cart" }]);
  expect(await shells.main.ok("inbox")).toContain("from peer shop/cart");
  expect((await cart.show({ id })).deliveries).toMatchObject([{ to: "shop/main" }]);
  await main.reply({ id, text: "Yes" });
  expect([await inboxOf(main), await inboxOf(cart), await inboxOf(docs)]).toEqual([[], ["Yes"], []]);

  const asked = await main.ask({ text: "Which port?", to: "api", timeout: 0 });
  await api.reply({ id: asked.id, text: "8443" });
  expect([await inboxOf(main), await inboxOf(docs)]).toEqual([["8443"], []]);
  await expect(cart.ask({ text: "Me?", to: "shop/cart" })).rejects.toThrow("is you");
  await api.send({ text: "@shop/docs the limits changed" });
  expect([await inboxOf(main), await inboxOf(docs)]).toEqual([["8443"], ["@shop/docs the limits changed"]]);
});

test.each(["main", "cart"])("mail from %s to its project goes to one other agent", async (name) => {
  const team = await shopWithWorktrees();
  const [asker, other] = name === "main" ? [team.main, team.cart] : [team.cart, team.main];
  const { id } = await asker.ask({ text: "Who has the lock?", to: "shop", timeout: 0 });
  expect(await asker.read()).toEqual([]);
  expect(await inboxOf(other)).toEqual(["Who has the lock?"]);
  expect(await team.docs.read()).toMatchObject([{ id }]);
  expect(await inboxOf(other)).toEqual([]);
  expect(await team.docs.reply({ id, text: "Nobody" })).toMatchObject({ kind: "answer" });
  expect([await inboxOf(asker), await inboxOf(other), await inboxOf(team.docs)]).toEqual([["Nobody"], [], []]);
});

test("a waiting ask gets a sibling's answer", async () => {
  const { shells, main } = await shopWithWorktrees();
  const waiting = shells.cart.start("inbox", "--wait", "--json");
  const asked = main.ask({ text: "Totals done?", to: "shop/cart", timeout: "20s" });
  const [{ id }] = (await waiting.done).json;
  await shells.cart.ok("reply", id, "Merged");
  expect(await asked).toMatchObject({ status: "answered", to: "shop/cart", answer: "Merged" });
});

test("status says whether this agent can be reached, whatever its siblings can", async () => {
  const { shells, cart, docs } = await shopWithWorktrees();
  shells.cart.start("inbox", "--wait");
  await until("cart to be reachable", async () => (await cart.status()).reachable);
  expect(await docs.status()).toMatchObject({ reachable: false });
});

test("a broadcast reaches every agent but its sender, once, also after a rebuild", async () => {
  const { world, main, cart, docs, api } = await shopWithWorktrees();
  await cart.broadcast({ text: "Renamed total" });
  await main.broadcast({ text: "Release at noon" });
  await api.broadcast({ text: "v2 is live" });
  const read = async (agent) => (await agent.read()).map(({ text }) => text);
  expect(await read(main)).toEqual(["Renamed total", "v2 is live"]);
  expect(await read(cart)).toEqual(["Release at noon", "v2 is live"]);
  expect(await read(docs)).toEqual(["Renamed total", "Release at noon", "v2 is live"]);
  await world.operator.library().rebuild();
  for (const agent of [main, cart, docs]) expect(await agent.inbox()).toEqual([]);
  expect(await addresses(api)).toHaveLength(3);
});

test.each(["git", "rm"])("a worktree removed with %s passes its mail on, and its claims end", async (how) => {
  const { world, main, cart, api, shells, remove } = await shopWithWorktrees();
  await cart.claim({ globs: ["plan.md"] });
  await expect(main.claim({ globs: ["plan.md"] })).rejects.toThrow("claimed by shop/cart");
  const { id } = await api.ask({ text: "Which currency?", to: "shop/cart", timeout: 0 });
  await cart.read();
  if (how === "git") remove("cart");
  else rmSync(shells.cart.cwd, { recursive: true });
  expect(await inboxOf(api)).toEqual([`Your question ${id} has passed to shop, because shop/cart is gone.`]);
  expect(await addresses(api)).toEqual(["shop/main", "shop/docs"]);
  await main.claim({ globs: ["plan.md"] });
  await world.operator.library().rebuild();
  expect(await main.read()).toMatchObject([{ id, open: true }]);
  await main.reply({ id, text: "Euro" });
  expect((await api.show({ id })).deliveries).toMatchObject([{ state: "answered" }]);

  await api.read();
  await api.send({ text: "Late news", to: ["shop/cart"] });
  expect([await inboxOf(main), await inboxOf(api)]).toEqual([
    ["Late news"],
    [expect.stringContaining("passed to shop")],
  ]);
});

test("contract --name renames the caller alone, and its mail follows", async () => {
  const { cart, docs, api } = await shopWithWorktrees();
  await api.send({ text: "Before", to: ["shop/cart"] });
  expect(await cart.contract({ name: "checkout" })).toMatchObject({ project: "shop", address: "shop/checkout" });
  await api.send({ text: "After", to: ["shop/checkout"] });
  expect(await inboxOf(cart)).toEqual(["Before", "After"]);
  await expect(docs.contract({ name: "Checkout" })).rejects.toThrow("another agent");
  await expect(docs.contract({ name: "a/b" })).rejects.toThrow("cannot be an agent name");
  expect(await addresses(api)).toEqual(["shop/main", "shop/checkout", "shop/docs"]);
});

const layouts = {
  "a separate git folder": (world) => [repository(world, "shop", "--separate-git-dir", join(world.dir, "g")), "shop"],
  "a bare repository": (world) => {
    git(world, world.dir, "clone", "--quiet", "--bare", repository(world, "origin"), "shop.git");
    git(world, join(world.dir, "shop.git"), "worktree", "add", "--quiet", "../main");
    return [join(world.dir, "shop.git"), "main"];
  },
  "a bare repository behind a .git file": (world) => {
    git(world, world.dir, "clone", "--quiet", "--bare", repository(world, "origin"), "shop/.bare");
    writeFileSync(join(world.dir, "shop/.git"), "gitdir: ./.bare\r\n");
    return [join(world.dir, "shop"), "shop"];
  },
  "a submodule": (world) => {
    const [inner, outer] = [repository(world, "origin"), repository(world, "outer")];
    git(world, outer, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", inner, "shop");
    return [join(outer, "shop"), "outer/shop"];
  },
};

test.each(Object.keys(layouts))("%s and its worktrees are one repository", async (layout) => {
  const world = makeWorld();
  const [root, folder] = layouts[layout](world);
  const main = (await world.join("shop", { folder })).library();
  const cart = worktree(world, root, "cart").library();
  await main.claim({ globs: ["plan.md"] });
  await expect(cart.claim({ globs: ["plan.md"] })).rejects.toThrow("claimed by shop/main");
  expect(await addresses(main)).toEqual(["shop/main", "shop/cart"]);
});

test.each(["a separate git folder", "a submodule"])(
  "%s that joined under 0.1.0 knows its worktrees",
  async (layout) => {
    const world = makeWorld();
    const [root, folder] = layouts[layout](world);
    const main = await world.join("shop", { folder });
    const db = connect(world.paths.database);
    db.exec("UPDATE places SET main_folder = folder");
    db.close();
    await worktree(world, root, "cart").ok("claim", "plan.md");
    expect((await main.run("claim", "plan.md")).stderr).toContain("claimed by shop/cart");
    expect(await addresses(main.library())).toEqual(["shop/main", "shop/cart"]);
  },
);

test("a project that joined in a worktree outlives it", async () => {
  const world = makeWorld();
  const root = repository(world, "shop");
  const { cwd } = worktree(world, root, "cart");
  await world.join("shop", { folder: "cart" });
  const [api, main] = [(await world.join("api")).library(), world.folder("shop").library()];
  expect(await addresses(api)).toEqual(["shop/cart", "shop/main"]);
  await api.send({ text: "For cart", to: ["shop/cart"] });
  expect(await inboxOf(main)).toEqual([]);
  git(world, root, "worktree", "remove", cwd);
  expect(await inboxOf(main)).toEqual(["For cart"]);
  expect(await addresses(api)).toEqual(["shop/main"]);
});

test("addresses work across a link", async () => {
  const [here, there] = [await machine(), await machine("web")];
  const { main, cart, remove } = await shopWithWorktrees(here.world);
  await main.status();
  await linkAll([here, there], { kind: "git", url: bareRepository(here.world) });
  const { id } = await there.node.ask({ text: "Which total?", to: "shop/cart", timeout: 0 });
  const second = await there.node.ask({ text: "Which page?", to: "shop/docs", timeout: 0 });
  for (const one of [there, here]) await one.sync();
  expect([await inboxOf(main), await inboxOf(cart)]).toEqual([[], ["Which total?"]]);
  await cart.reply({ id, text: "Gross" });
  remove("docs");
  await main.reply({ id: second.id, text: "Pricing" });
  for (const one of [here, there]) await one.sync();
  expect(await there.node.inbox()).toMatchObject([
    { text: "Gross", from: "shop", from_address: "shop/cart" },
    { text: expect.stringContaining("shop/docs is gone") },
    { text: "Pricing", from_address: "shop/main" },
  ]);
  for (const asked of [id, second.id])
    expect((await there.node.show({ id: asked })).deliveries).toMatchObject([{ state: "answered" }]);
});

test("an envelope names only projects, gives back its agents, and cannot claim another project's", () => {
  const node = fc.constantFrom("n-aaaaaaaaaa", "n-bbbbbbbbbb");
  const agent = fc.tuple(node, fc.constantFrom("", "_cccccc", "_dddddd")).map((parts) => parts.join(""));
  fc.assert(
    fc.property(agent, fc.uniqueArray(agent), (id, to) => {
      const envelope = envelopeFor({ author: { id, name: "shop" }, to });
      expect([envelope.author, ...envelope.to].join()).not.toContain("_");
      expect([writerOf(envelope), addresseesOf(envelope)]).toEqual([id, to]);
      const other = "n-eeeeeeeeee";
      expect(writerOf({ ...envelope, author: other })).toBe(other);
      expect(addresseesOf({ ...envelope, to: [other] })).toEqual([other]);
    }),
    { seed: 1 },
  );
});

test("any folder gives a usable name", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary", maxLength: 100 }), (folder) => isName(`${nameFrom(folder)}-200`)),
    { seed: 1 },
  );
  expect(nameFrom("fix login (2)")).toBe("fix-login-2");
});
