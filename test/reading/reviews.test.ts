import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { githubToken } from "../helpers/secrets.js";
import { bareRepository, git } from "../links/machines.js";
import { makeTeam, member } from "../quorum/team.js";
import { shopWithWorktrees } from "../team/shop.js";

/** `api` is a repository with two commits and no remote. */
async function withoutRemote() {
  const team = await makeTeam({ api: [], qa: [] });
  const { world, api, qa } = team;
  const run = (...args) => git(world, api.cwd, ...args);
  const commit = (...flags) => run("add", "-A") + run("commit", "--quiet", "-m", "Work", ...flags);
  run("init", "--quiet", "-b", "main");
  for (const name of ["old.txt", "a.txt"]) {
    api.write(name, "first\n");
    commit();
  }
  const ask = async (what = { working: true }) =>
    qa.reviewShow({ id: (await api.reviewRequest({ text: "Look", to: "qa", ...what })).id });
  return { ...team, run, commit, ask };
}

test("with no remote, a review of uncommitted work is complete, and clears no earlier commit for a push", async () => {
  const { world, api, qa, run, commit, ask } = await withoutRemote();
  api.write("a.txt", "second\n");
  const { id, complete, heading, content } = await ask();
  expect([complete, heading]).toEqual([true, expect.stringContaining("earlier commits are left out")]);
  expect(content).toMatch(/^== Changed\na\.txt\n== Diff\n/);
  expect(await api.closedBy({ working: true })).toEqual(["pending"]);
  await qa.reviewApprove({ id, text: "Fine" });
  expect(await api.closedBy({ working: true })).toEqual([]);
  commit();
  expect(await api.closedBy({})).toEqual([]);
  expect(await api.closedBy({ onto: "0".repeat(40), branch: "main", commit: "HEAD" })).toEqual(["uncovered"]);
  run("remote", "add", "origin", bareRepository(world, "api.git"));
  expect((await api.gate({})).reasons).toMatchObject([{ text: expect.stringContaining("old.txt") }]);
});

test("with no remote, approved work may be amended in, but no unseen commit may come between", async () => {
  const { api, qa, run, commit, ask } = await withoutRemote();
  api.write("b.txt", "new\n");
  await qa.reviewApprove({ id: (await ask()).id, text: "Fine" });
  commit("--amend");
  expect(await api.closedBy({})).toEqual([]);
  api.write("unseen.txt", "slipped in\n");
  commit();
  run("rm", "--quiet", "unseen.txt");
  commit();
  expect(await api.closedBy({})).toEqual(["uncovered"]);
});

test("a file is listed once, as shown, as not shown, or as shown in part", async () => {
  const { api, commit, ask } = await withoutRemote();
  for (const name of ["a.txt", "b.txt"]) api.write(name, "second\n");
  commit();
  expect((await ask({ commit: "HEAD" })).content).toContain(
    "== Changed, but NOT SHOWN\nold.txt\n== Changed, and shown only in part\na.txt\n== Changed\nb.txt\n",
  );
});

test("a request after a block of uncommitted work leads with the fix, committed or not", async () => {
  const { world, api, qa, run, commit, ask } = await withoutRemote();
  const token = githubToken();
  api.write("a.txt", `wrong ${token}\r\nno newline `);
  api.write("née b.sh", "untouched\n== Diff\n", 0o755);
  run("mv", "old.txt", "moved.txt");
  const said = await qa.shell.ok("review", "block", (await ask()).id, "It has a key");
  expect(said).toContain("Your approval of a fix will settle it");
  api.write("a.txt", "right\n");
  const marker = join(world.dir, "marker");
  api.write(".git/hooks/post-index-change", `#!/bin/sh\ntouch ${marker}\n`, 0o755);
  const fixed = await ask();
  expect(existsSync(marker)).toBe(false);
  commit();
  for (const { since_block } of [fixed, await ask({ commit: "HEAD" })]) {
    expect(since_block).toMatch(/-wrong \[masked\].*\+right/s);
    expect(since_block).not.toMatch(/untouched|moved/);
  }
});

test("the gate gives a block's whole reason, or of a very long one both ends, and says when its wait ran out", async () => {
  const { api, qa } = await makeTeam({ api: [], qa: [] });
  const gate = (wait) => api.shell.run("gate", "--path", "draft.md", "--wait", wait);
  for (const length of [100, 2_000]) {
    api.write("draft.md", `${length}`);
    const { id } = await api.reviewRequest({ text: "Look", to: "qa", path: "draft.md" });
    expect(await gate("1ms")).toMatchObject({ code: 6, stderr: expect.stringContaining("Timed out") });
    await qa.reviewBlock({ id, text: `${"It rounds down. ".repeat(length)}Fix: round half up.` });
    const { code, stdout, stderr } = await gate("1m");
    expect([code, stderr, stdout.includes("[cut: mesh show")]).toEqual([6, "", length > 100]);
    expect(stdout).toContain("Fix: round half up.");
  }
});

test("a project's first agent is named by its address as a reviewer", async () => {
  const { shells, main } = await shopWithWorktrees();
  const cart = member(shells.cart);
  cart.write("draft.md", "A draft");
  const { id } = await cart.reviewRequest({ text: "Look", to: "shop/main", path: "draft.md" });
  expect(await cart.reviewShow({ id })).toMatchObject({ reviewers: ["shop/main"], waiting_for: ["shop/main"] });
  await main.reviewApprove({ id, text: "Fine" });
  expect(await cart.gate({ path: "draft.md" })).toMatchObject({ open: true, approved_by: ["shop/main"] });
});

test("whoever asks for a review of uncommitted work is told which files went, the new ones first", async () => {
  const { api, commit } = await withoutRemote();
  const ask = () => api.shell.ok("review", "request", "Look", "--to", "qa", "--working");
  api.write("a.txt", "second\n");
  api.write("notes/private.txt", "not meant for anyone\n");
  expect(await ask()).toContain('New files: "notes/private.txt". Changed: "a.txt".');
  commit();
  expect(await ask()).toContain("Nothing is uncommitted");
});

test("a verdict that a plain gate shows is not shown again, unless it went to a script or a push hook", async () => {
  const { api, qa, ask } = await withoutRemote();
  const nextMail = () => api.shell.ok("inbox", "--wait", "--timeout", "1ms");
  await qa.reviewBlock({ id: (await ask({ commit: "HEAD" })).id, text: "It lacks a test" });
  const agent = api.shell.with({ CLAUDECODE: "1" });
  expect((await agent.run("gate")).stdout).toContain("It lacks a test");
  expect(await nextMail()).toBe("");
  await qa.reviewApprove({ id: (await api.reviewList({}))[0].id, text: "Add the test later" });
  expect(await api.gate({})).toMatchObject({ open: true });
  expect((await agent.run("gate", "--branch", "refs/heads/main")).stdout).not.toContain("later");
  expect(await api.shell.ok("gate")).not.toContain("later");
  expect(await agent.ok("gate")).toContain("Add the test later");
  expect((await agent.ok("gate")) + (await nextMail())).not.toContain("later");
});

test.each([1, 900])(
  "a list gives a note of %i parts and what is missing, masked for those not asked",
  async (parts) => {
    const { world, api, qa } = await makeTeam({ api: [], qa: [] });
    const note = `${'Née 🙂 "\\\u0001'.repeat(parts)} with ${githubToken()}`;
    api.write("draft.md", "line\n".repeat(200_000));
    const { id } = await api.reviewRequest({ text: note, to: "qa", path: "draft.md" });
    const { content, heading, since_block, ...shown } = await qa.reviewShow({ id });
    expect(shown).toMatchObject({ note, missing: expect.stringContaining("only the first") });
    expect(await qa.reviewList({})).toEqual([shown]);
    const [other] = await (await world.join("web")).library().reviewList({});
    expect(other).toMatchObject({ note: note.replace(/\S+$/, "[masked]"), missing: shown.missing });
  },
);

test("a block that is read after its fix was approved says so", async () => {
  const { api, qa } = await makeTeam({ api: [], qa: [] });
  const ask = async (content) => {
    api.write("draft.md", content);
    return (await api.reviewRequest({ text: "Look", to: "qa", path: "draft.md" })).id;
  };
  const block = await qa.reviewBlock({ id: await ask("wrong"), text: "No" });
  const fixed = await ask("right");
  expect(await api.show({ id: block.id })).not.toHaveProperty("marks");
  await qa.reviewApprove({ id: fixed, text: "Yes" });
  expect(await api.show({ id: block.id })).toMatchObject({ marks: ["a fix was approved since"] });
});
