import { renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { makeWorld } from "../helpers/world.js";
import { git } from "../links/machines.js";
import { inboxOf, repository, shopWithWorktrees, worktree } from "./shop.js";

test("one worktree does not take its project out of the mesh, unless it names it", async () => {
  const { shells } = await shopWithWorktrees();
  const refused = await shells.cart.run("leave");
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("mesh leave --as shop") });
  await shells.docs.ok("status");
  await shells.cart.ok("leave", "--as", "shop");
  expect((await shells.docs.run("status")).code).toBe(3);
});

test("whoever writes to an agent that is gone hears so at once", async () => {
  const { shells, remove } = await shopWithWorktrees();
  expect((await shells.api.run("send", "Prices changed", "--to", "shop/docs")).stderr).toBe("");
  remove("docs");
  expect((await shells.api.run("ask", "Ready?", "--to", "shop/docs")).stderr).toContain("shop/docs is gone");
});

test("a worktree of a project that moved is led back to it, and not to a project of its own", async () => {
  const { world, root, shells, api } = await shopWithWorktrees();
  await api.send({ text: "For cart", to: ["shop/cart"] });
  renameSync(root, join(world.dir, "store"));
  expect((await shells.cart.run("inbox")).stderr).toContain("git worktree repair <this worktree> && mesh join");
  const store = world.folder("store");
  git(world, store.cwd, "worktree", "repair");
  await store.ok("join");
  expect(await shells.cart.ok("inbox")).toContain("For cart");
});

test("a project that moved keeps its worktrees' agents, their claims, and what it imported", async () => {
  const { world, root, shells, api } = await shopWithWorktrees();
  await shells.cart.ok("claim", "cart.ts");
  await shells.main.ok("claim", "plan.md");
  await shells.main.ok("memory", "import", "plan.md");
  await api.send({ text: "For cart", to: ["shop/cart"] });
  renameSync(root, join(world.dir, "store"));
  const store = world.folder("store");
  git(world, store.cwd, "worktree", "repair");
  await store.ok("join");
  await store.ok("gc");
  expect([await inboxOf(store.library()), await inboxOf(api)]).toEqual([[], []]);
  expect(await shells.cart.ok("inbox")).toContain("For cart");
  expect((await store.run("claim", "cart.ts")).stderr).toContain("claimed by shop/cart");
  expect((await shells.cart.run("claim", "plan.md")).stderr).toContain("claimed by shop");

  expect(await store.json("memory", "import", "plan.md")).toMatchObject({ imported: 0, skipped: 1 });
  writeFileSync(join(store.cwd, "plan.md"), "Sell more things.\n");
  await store.ok("memory", "import", "plan.md");
  expect(await store.json("recall", "sell things", "--keyword")).toMatchObject([{ text: "Sell more things." }]);
});

test("worktrees that moved with their project keep their mail and claims, before their repair and after", async () => {
  const world = makeWorld();
  const root = repository(world, "old/shop");
  const api = (await world.join("api")).library();
  await world.folder("old/shop").ok("join");
  for (const name of ["old/shop/.trees/inner", "old/beside"])
    await worktree(world, root, name, basename(name)).ok("claim", `${basename(name)}.ts`);
  await api.send({ text: "For inner", to: ["shop/inner"] });
  renameSync(join(world.dir, "old"), join(world.dir, "new"));
  const main = world.folder("new/shop");
  git(world, main.cwd, "worktree", "repair", "../beside");
  await main.ok("join");
  await main.ok("gc");
  expect(await inboxOf(main.library())).toEqual([]);
  git(world, main.cwd, "worktree", "repair", ".trees/inner");
  expect(await world.folder("new/shop/.trees/inner").ok("inbox")).toContain("For inner");
  for (const name of ["inner", "beside"])
    expect((await main.run("claim", `${name}.ts`)).stderr).toContain(`claimed by shop/${name}`);
});

test("claims follow a project that is no repository", async () => {
  const { world, shells } = await shopWithWorktrees();
  await shells.api.ok("claim", "src/**");
  renameSync(shells.api.cwd, join(world.dir, "backend"));
  await world.folder("backend").ok("join");
  expect((await shells.main.run("claim", "../backend/src/a.ts")).stderr).toContain("claimed by api");
});

test("a worktree that git moves keeps its mail under its new name, or the one that it chose", async () => {
  const { world, root, shells, api, docs } = await shopWithWorktrees();
  await docs.contract({ name: "writer" });
  await api.send({ text: "For cart", to: ["shop/cart"] });
  git(world, root, "worktree", "move", shells.cart.cwd, join(world.dir, "basket"));
  git(world, root, "worktree", "move", shells.docs.cwd, join(world.dir, "manual"));
  expect((await api.ps()).slice(2)).toMatchObject([
    { address: "shop/basket", branch: "feat/cart" },
    { address: "shop/writer", branch: "feat/docs" },
  ]);
  expect(await inboxOf(world.folder("basket").library())).toEqual(["For cart"]);
});

test("a worktree that was moved without git is an agent again from its first command there", async () => {
  const { world, shells, api, main } = await shopWithWorktrees();
  await api.ps();
  renameSync(shells.cart.cwd, join(world.dir, "basket"));
  const basket = world.folder("basket").library();
  await basket.claim({ globs: ["plan.md"] });
  await api.send({ text: "For basket", to: ["shop/basket"] });
  expect([await inboxOf(main), await inboxOf(basket)]).toEqual([[], ["For basket"]]);
  await expect(main.claim({ globs: ["plan.md"] })).rejects.toThrow("claimed by shop/basket");
});
