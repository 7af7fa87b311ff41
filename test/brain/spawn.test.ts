import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../helpers/until.js";
import { git } from "../links/machines.js";
import { repository, worktree } from "../team/shop.js";
import { arrival, linesIn, team } from "./helpers.js";

/** `shop` is a repository whose worker runs each task as a shell script. */
async function shop(options = {}) {
  const { world, web, operator } = await team("web");
  const root = repository(world, "shop");
  const main = await world.join("shop");
  await operator.workerSet({ node: "shop", command: ["sh"], write: true, spawn: 2, ...options });
  const inShop = (...args) => git(world, root, ...args);
  const spawn = (script, ...flags) => main.json("spawn", script, ...flags);
  const lib = main.library();
  const resultOf = ({ id }, kind = "answer") =>
    until(`the result of ${id}`, async () =>
      (await lib.inbox()).find((mail) => mail.thread === id && mail.kind === kind),
    );
  const tidy = () =>
    until("the runners to let go", async () => {
      const { worktrees = [] } = await main.json("gc");
      return worktrees.every(({ kept }) => kept !== "its agent is running") && worktrees;
    });
  return { world, web, operator, root, main, lib, inShop, spawn, resultOf, tidy };
}

test("a sibling is told when the project's worker answered for the main checkout's agent", async () => {
  const { world, root } = await shop();
  const answer = await worktree(world, root, "cart").ok("ask", "echo Here", "--to", "shop/main");
  expect(answer).toMatch(/from peer shop\/main.*from the project's worker.*\n> Here/);
});

test("an agent without hooks can spawn from the folder in which the project's worker may not write", async () => {
  const { main, operator, resultOf } = await shop();
  const spawned = await main.with({ CLAUDECODE: "1" }).json("spawn", "echo Done");
  expect((await resultOf(spawned)).text).toContain("Done");
  expect(await operator.ps()).toContainEqual(expect.objectContaining({ address: "shop/main", state: "unknown" }));
});

test("a spawned agent works in its own worktree, and its result names what was committed", async () => {
  const { root, main, lib, inShop, spawn, resultOf, tidy } = await shop();
  const script = "echo 1 > 'a b.txt'; rm plan.md; mkdir plan.md; echo 2 > plan.md/x; pwd";
  const spawned = await spawn(script, "--name", "cart");
  expect(spawned).toEqual({ id: spawned.id, address: "shop/cart", folder: spawned.folder, branch: "mesh/cart" });
  const result = await resultOf(spawned);
  const tip = inShop("rev-parse", "--short", "mesh/cart").trim();
  expect(result).toMatchObject({
    from_address: "shop/cart",
    text: `${spawned.folder}\n\nBranch mesh/cart: 1 commit (${tip}), changing a b.txt, plan.md, plan.md/x.`,
    data: { work: { branch: "mesh/cart", commits: [tip], files: ["a b.txt", "plan.md", "plan.md/x"] } },
  });
  expect(existsSync(join(root, "a b.txt"))).toBe(false);
  expect(inShop("-C", spawned.folder, "status", "--porcelain", "--branch").trim()).toBe("## mesh/cart");
  expect((await main.json("ps")).map(({ address }) => address).sort()).toEqual(["shop/cart", "shop/main", "web/main"]);

  await main.ok("reply", result.id, "echo 3 > c; echo replied");
  await arrival(lib, "answer", /^replied\n\n.* 2 commits/);
  await main.ok("send", "cat c", "--to", "shop/cart");
  await arrival(lib, "answer", /^3\n\n.* 2 commits/);

  expect(await tidy()).toEqual([{ address: "shop/cart", kept: "mesh/cart is not merged" }]);
  inShop("merge", "--quiet", "mesh/cart");
  appendFileSync(join(root, ".git/info/exclude"), "notes\n");
  for (const name of ["notes", "new", "c"]) {
    writeFileSync(join(spawned.folder, name), "mine");
    expect((await tidy())[0].kept).toMatch(name === "c" ? /uncommitted/ : /ignores or does not track/);
    rmSync(join(spawned.folder, name));
  }
  writeFileSync(join(spawned.folder, "c"), "3\n");
  expect(await tidy()).toEqual([{ address: "shop/cart" }]);
  expect(existsSync(spawned.folder)).toBe(false);
  expect(inShop("worktree", "list")).not.toContain("cart");
  expect((await main.run("spawn", "true", "--name", "cart")).stderr).toContain("mesh/cart exists");
});

test("a follow-up stays open through its run's own replies, until the work is committed", async () => {
  const { main, lib, spawn, resultOf } = await shop();
  const first = await resultOf(await spawn("echo begun"));
  const say = (text) => `mesh reply $MESH_MESSAGE_ID "${text}"`;
  const noted = await main.json("reply", first.id, `${say("On it")} > /dev/null; echo 1 > a; echo Wrote a`);
  const second = await arrival(lib, "answer", /^Wrote a\n\n.*changing a\.$/);
  expect(second.reply_to).toBe(noted.id);
  await main.ok("reply", second.id, `echo 1 > b; ${say("Wrote b")}`);
  await arrival(lib, "answer", /^Wrote b\n\n.*changing a, b\.$/);
  expect(await main.json("log", "--kind", "answer")).toHaveLength(3);
});

test("a spawned agent cannot approve its own commit, whoever asks for the review", async () => {
  const { world, root, main, inShop, spawn, resultOf } = await shop();
  const spawned = await spawn("echo 1 > a; echo Done", "--name", "cart");
  await resultOf(spawned);
  const request = (commit, to) => main.run("review", "request", "Check", "--commit", commit, "--to", to, "--json");
  for (const commit of ["mesh/cart", inShop("rev-parse", "mesh/cart").trim()])
    expect((await request(commit, "shop/cart")).stderr).toContain("shop/cart made this in its worktree");

  const docs = worktree(world, root, "docs");
  const { id } = JSON.parse((await request("mesh/cart", "shop/docs,web")).stdout);
  const own = await world.operator.run("review", "approve", id, "Mine", "--as", "shop/cart");
  expect(own.stderr).toContain("Nobody reviews their own work");
  await docs.ok("review", "approve", id, "Fine");
  // Its branch starts at this commit, which is not its work for that.
  expect((await request("feat/docs", "shop/docs")).code).toBe(0);
});

test("a spawned agent goes on committing after its project has moved", async () => {
  const { world, root, operator, spawn, resultOf } = await shop();
  await resultOf(await spawn("echo 1 > a", "--name", "cart"));
  renameSync(root, join(world.dir, "store"));
  const store = world.folder("store");
  expect((await store.run("join")).stderr).toContain("mesh worker set shop");
  await operator.workerSet({ node: "shop", command: ["sh"], write: true, spawn: 2 });
  await store.ok("send", "echo 2 > b; echo Again", "--to", "shop/cart");
  await arrival(store.library(), "answer", /^Again\n\n.* 2 commits/);
});

test("a reply to an agent that was removed is refused, and reaches no other", async () => {
  const { main, spawn, resultOf, tidy } = await shop();
  const result = await resultOf(await spawn("echo Nothing to do", "--name", "cart"));
  expect(await tidy()).toEqual([{ address: "shop/cart" }]);
  expect(await main.run("reply", result.id, "echo 1 > more")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("shop/cart was removed with its worktree, so nothing was sent"),
  });
});

test("a failed task whose follow-up was answered is neither done, nor waited for, nor run again", async () => {
  const { world, operator, main, lib, spawn } = await shop();
  const runs = join(world.dir, "runs");
  const { id } = await spawn(`echo run >> ${runs}; exit 1`, "--name", "cart");
  await arrival(lib, "reply", /is not being done/);
  expect(await main.ok("tasks")).toContain("FAILED");
  await main.ok("reply", id, "echo 1 > a; echo Mended");
  await arrival(lib, "notice", new RegExp(`a later one answered a follow-up.*mesh tasks cancel ${id}`));
  expect((await main.run("wait", id, "--timeout", "20s")).stdout).toContain(`${id} failed`);
  await operator.workerSet({ node: "shop", command: ["sh"], write: true, spawn: 2 });
  await main.ok("send", "echo Later", "--to", "shop/cart");
  await arrival(lib, "answer", /^Later/);
  expect(linesIn(runs)).toEqual(["run"]);
});

test("a merge that a run resolved is committed as a merge", async () => {
  const { root, main, lib, inShop, spawn, resultOf } = await shop();
  const spawned = await spawn("echo mine > plan.md", "--name", "cart");
  const first = await resultOf(spawned);
  writeFileSync(join(root, "plan.md"), "theirs\n");
  inShop("commit", "--quiet", "-am", "Change the plan");
  const theirs = inShop("rev-parse", "HEAD").trim();
  const merge = `git -c user.name=A -c user.email=a@localhost merge ${theirs} > /dev/null`;
  await main.ok("reply", first.id, `${merge}; echo both > plan.md; echo resolved`);
  await arrival(lib, "answer", /^resolved/);
  expect(inShop("-C", spawned.folder, "status")).not.toContain("merging");
  inShop("merge", "--ff-only", "mesh/cart");
  expect(readFileSync(join(root, "plan.md"), "utf8")).toBe("both\n");
});

test("a plain command's run is counted, with its tokens unknown", async () => {
  const { main, spawn, resultOf } = await shop();
  await resultOf(await spawn("echo done"));
  expect(await main.json("usage")).toContainEqual(expect.objectContaining({ project: "shop", tokens: null }));
});

test("only what the operator allowed is spawned, and a refusal leaves nothing behind", async () => {
  const { world, web, main } = await shop();
  expect(await web.run("spawn", "true")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/mesh worker set web --client \S+ --write --spawn 3/),
  });
  expect((await world.operator.run("worker", "set", "web", "--spawn", "1", "--", "sh")).stderr).toContain("git repo");
  for (const flags of [["--client", "codex"], ...["../x", "a..b", "x.lock", "Main"].map((name) => ["--name", name])])
    expect((await main.run("spawn", "true", ...flags)).code).toBe(2);
  expect(await main.json("ps")).toHaveLength(2);
});

test("the number at once and the budget bound spawned agents, and those that they spawn", async () => {
  const { world, main, spawn, resultOf } = await shop({ spawn: 1, budget: 2 });
  const [log, go] = [join(world.dir, "log"), join(world.dir, "go")];
  const first = await spawn(
    `echo first >> ${log}; mesh spawn true 2>&1; until [ -e ${go} ]; do sleep 0.05; done; echo end >> ${log}`,
  );
  await until("the first to start", () => existsSync(log));
  const second = await spawn(`echo second >> ${log}; echo done`);
  writeFileSync(go, "");
  expect((await resultOf(first)).text).toContain("may have 1 spawned at once");
  expect((await resultOf(second)).text).toBe(`done\n\nBranch ${second.branch}: no commits.`);
  expect(linesIn(log)).toEqual(["first", "end", "second"]);
  expect(await main.run("spawn", "true")).toMatchObject({ code: 4, stderr: expect.stringContaining("budget of 2") });
});

test("an agent that waits for another's task is kept, and is given its result", async () => {
  const { world, main, spawn } = await shop({ command: ["sh", "-c", "until [ -e ~/go ]; do sleep 0.05; done; cat"] });
  const first = await spawn("plum");
  const second = await spawn("pear", "--after", first.id);
  expect((await main.json("gc")).worktrees).toContainEqual({
    address: second.address,
    kept: "its agent has work open",
  });
  writeFileSync(join(world.env.HOME, "go"), "");
  const [{ answer }] = await main.json("wait", second.id);
  expect(answer).toMatch(new RegExp(`^pear.*> plum.*Branch ${second.branch}: no commits`, "s"));
});

test("no hook, filter or monitor of the repository's, or of one inside it, is run", async () => {
  const { world, root, inShop, spawn, resultOf, tidy } = await shop();
  writeFileSync(join(root, ".gitattributes"), "* filter=mark\n");
  inShop("add", "-A");
  inShop("commit", "--quiet", "-m", "Attributes");
  const [ran, mark] = [join(world.dir, "ran"), join(world.dir, "mark")];
  const script = `#!/bin/sh\necho "$0" >> ${ran}\n`;
  const hooks = ["post-checkout", "pre-commit", "post-commit", "reference-transaction", "post-index-change"];
  mkdirSync(join(root, ".git/hooks"), { recursive: true });
  for (const path of [mark, ...hooks.map((name) => join(root, ".git/hooks", name))])
    writeFileSync(path, script, { mode: 0o755 });
  const settings = `[core]\nfsmonitor = ${mark}\n[filter "mark"]\nclean = ${mark}\nsmudge = ${mark}\n[commit]\ngpgSign = true\n[gpg]\nprogram = ${mark}\n`;
  appendFileSync(join(root, ".git/config"), settings);
  const nest = `git init -q inner; cp ${root}/.git/config inner/.git/config; echo 'gitdir: inner/.git' > .git`;
  const spawned = await spawn(`cat plan.md > copy.md; ${nest}`);
  expect((await resultOf(spawned)).data.work).toMatchObject({
    files: ["copy.md"],
    uncommitted: "inner/ is a repository of its own",
  });
  await tidy();
  expect(linesIn(ran)).toEqual([]);
  expect(inShop("cat-file", "blob", `${spawned.branch}:copy.md`).trim()).toBe("Sell things.");
  inShop("status");
  expect(linesIn(ran)).not.toEqual([]);
});

test("when its runner is killed, the work so far is committed, the sender is told, and nothing runs twice", async () => {
  const { world, lib, inShop, spawn, resultOf, tidy } = await shop();
  const log = join(world.dir, "log");
  const spawned = await spawn(`echo half > work; echo $PPID >> ${log}; sleep 60`);
  process.kill(Number(await until("the run", () => linesIn(log)[0])), "SIGKILL");
  await arrival(lib, "reply", /is not being done/);
  expect((await resultOf(spawned, "reply")).text).toMatch(/1 commit .* changing work/);
  expect(inShop("show", `${spawned.branch}:work`).trim()).toBe("half");
  expect((await tidy())[0].kept).toBe("its agent has work open");
  expect(linesIn(log)).toHaveLength(1);
});

test.each(["update-ref", "read-tree"])("a runner killed after git %s leaves a task that is done once", async (step) => {
  const { world, main, operator, spawn, resultOf } = await shop();
  const [bin, killed, log] = ["shim", "killed", "log"].map((name) => join(world.dir, name));
  mkdirSync(bin);
  const kill = `case "$*" in *${step}*) mkdir ${killed} 2>/dev/null && kill -9 $PPID;; esac; exit 0`;
  writeFileSync(join(bin, "git"), `#!/bin/sh\nPATH='${world.env.PATH}'\ngit "$@" || exit\n${kill}\n`, { mode: 0o755 });
  const env = [`PATH=${bin}:${world.env.PATH}`];
  await operator.workerSet({ node: "shop", command: ["sh"], write: true, spawn: 1, env });
  const spawned = await spawn(`echo ran >> ${log}; cp plan.md copy.md`);
  await until("the kill", () => existsSync(killed));
  await until("a tick to start it again", async () => (await main.run("tick")) && existsSync(log));
  expect((await resultOf(spawned)).data.work.files).toEqual(["copy.md"]);
  expect(readFileSync(log, "utf8")).toBe("ran\n");
});

test("--tmux is refused where no client that may write is allowed, and nothing is made", async () => {
  const { main, lib } = await shop();
  const refused = await main.run("spawn", "true", "--tmux");
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("--write --spawn 2") });
  expect(await lib.tasks()).toEqual([]);
});

test("a link in the place of a branch's reflog is not written through", async () => {
  const { world, root, spawn, resultOf } = await shop();
  const outside = join(world.dir, "outside");
  writeFileSync(outside, "");
  mkdirSync(join(root, ".git/logs/refs/heads/mesh"), { recursive: true });
  symlinkSync(outside, join(root, ".git/logs/refs/heads/mesh/cart"));
  expect((await resultOf(await spawn("echo 1 > a", "--name", "cart"))).text).toContain("1 commit");
  expect(readFileSync(outside, "utf8")).toBe("");
});
